# @package _global_
# SAC on any environment's own reward.
defaults:
  - /level@levels.task: base
  - /learner@levels.task.learner: sac
  - /objective@levels.task.objectives.task: task
  - _self_

steps: 30000
env:
  num_envs: 4
evaluation:
  episodes: 10
stack: [task]
