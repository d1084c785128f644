# @package _global_
# SVG on any environment's own reward.
defaults:
  - /recipe: task
  - _self_
  - override /learner@levels.task.learner: svg

steps: 20000
env:
  num_envs: 4
evaluation:
  episodes: 10
