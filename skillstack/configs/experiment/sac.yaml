# @package _global_
# SAC on any environment's own reward.
defaults:
  - /recipe: task
  - _self_

steps: 30000
env:
  num_envs: 4
evaluation:
  episodes: 10
