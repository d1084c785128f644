# @package _global_
# TD-MPC2 on any environment's own reward.
defaults:
  - /level@levels.task: base
  - /learner@levels.task.learner: tdmpc2
  - /objective@levels.task.objectives.task: task
  - _self_

steps: 20000
env:
  num_envs: 4
evaluation:
  episodes: 10
stack: [task]
