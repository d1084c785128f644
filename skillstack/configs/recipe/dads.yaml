# @package _global_
# Skills on a circle, discovered by DADS inside SVG's world model.
defaults:
  - /level@levels.skill: base
  - /command@levels.skill.command: sphere
  - /learner@levels.skill.learner: svg_skills
  - /objective@levels.skill.objectives.dads: dads
  - _self_

stack: [skill]
levels:
  skill:
    discount: 0.95
    termination_probability: 0.02
    learner:
      hide: [position, goal]  # so that a skill is the same everywhere
    objectives:
      dads:
        std: 1.0     # with a wide model only speed pays, and skills crowd where the body is fastest
        scale: 0.12  # near 0, symlog bins resolve the small differences between actions
        relabel_fraction: 0.25
        updates_per_step: 0.016
        recent_rows: 5000
