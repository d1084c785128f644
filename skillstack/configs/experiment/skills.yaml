# @package _global_
# DADS on TD-MPC2 in any environment. env.position names the entries that skills should vary.
defaults:
  - /level@levels.skill: base
  - /command@levels.skill.command: sphere
  - /learner@levels.skill.learner: tdmpc2_skills
  - /objective@levels.skill.objectives.dads: dads
  - _self_

steps: 40000
stack: [skill]
levels:
  skill:
    discount: 0.95
    termination_probability: 0.02
    objectives:
      dads:
        std: 6.0     # a narrow model punishes the swaying of a gait, and teaches standing still
        scale: 0.12  # near 0, symlog bins resolve the small differences between actions
        relabel_fraction: 0.75
        updates_per_step: 0.016
        recent_rows: 5000
