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
        updates_per_step: 0.016
        recent_rows: 5000
