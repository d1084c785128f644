# @package _global_
# DADS on TD-MPC2 on the Ant.
defaults:
  - skills
  - _self_
  - override /learner@levels.skill.learner: tdmpc2_ant

steps: 640000
env:
  id: skillstack/Ant-v0
  num_envs: 128
levels:
  skill:
    discount: 0.975
    learner:
      learning_rate: {start: 4.0e-3, end: 5.0e-4, steps: 640000}  # so that the gaits settle
    objectives:
      dads:
        std: 6.0     # a narrow model punishes the swaying of a gait, and teaches standing still
        relabel_fraction: 0.75
        offset: 0.0  # this body cannot fall, so staying alive need not pay
        updates_per_step: 0.004
        recent_rows: 20000
