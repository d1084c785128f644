# @package _global_
# SVG on any environment's own reward.
defaults:
  - /level@levels.task: base
  - /learner@levels.task.learner: svg
  - /objective@levels.task.objectives.task: task
  - _self_

steps: 20000
env:
  num_envs: 4
evaluation:
  episodes: 10
stack: [task]
