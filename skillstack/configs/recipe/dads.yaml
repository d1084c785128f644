# @package _global_
# Skills on a circle, discovered by DADS inside SVG's world model.
defaults:
  - /level@levels.skill: base
  - /command@levels.skill.command: directions
  - /learner@levels.skill.learner: svg_skills
  - /objective@levels.skill.objectives.dads: dads
  - _self_

stack: [skill]
levels:
  skill:
    discount: 0.97
    termination_probability: 0.01
    learner:
      hide: [position, goal]  # so that a skill is the same everywhere
    objectives:
      dads:
        depth: 0
        # A narrow model punishes the swaying of a first gait, and teaches standing still. With a
        # wide one only speed pays, and skills crowd where the body is fastest.
        std: {start: 3.0, end: 1.0, steps: '${steps}'}
        spread_about_zero: true
        scale: 0.2
        offset: 0.0
        survival_bonus: 3.0
        clip_max: 1.0
        relabel_fraction: 0.75
        learning_rate: {start: 1.0e-4, end: 1.0e-3, steps: '${steps}'}
        updates_per_step: {start: 0.016, end: 0.002, steps: 100000}
        recent_rows: 8000
