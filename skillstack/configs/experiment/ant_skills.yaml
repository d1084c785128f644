# @package _global_
# DADS on TD-MPC2 on the Ant.
defaults:
  - /level@levels.skill: base
  - /command@levels.skill.command: sphere
  - /learner@levels.skill.learner: tdmpc2_ant
  - /objective@levels.skill.objectives.dads: dads
  - _self_

steps: 800000
env:
  id: skillstack/Ant-v0
  num_envs: 64
stack: [skill]
levels:
  skill:
    discount: 0.98
    termination_probability: 0.02
    objectives:
      dads:
        offset: 0.0
        scale: 0.12
