# @package _global_
# TD-MPC2 on any environment's own reward.
defaults:
  - /recipe: task
  - _self_
  - override /learner@levels.task.learner: tdmpc2

steps: 20000
env:
  num_envs: 4
evaluation:
  episodes: 10
