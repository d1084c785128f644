# @package _global_
# One level learns from the environment's own reward.
defaults:
  - /level@levels.task: base
  - /learner@levels.task.learner: sac
  - /objective@levels.task.objectives.task: task
  - _self_

stack: [task]
