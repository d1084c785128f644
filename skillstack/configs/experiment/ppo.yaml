# @package _global_
# PPO on any environment's own reward.
defaults:
  - /level@levels.task: base
  - /learner@levels.task.learner: ppo
  - /objective@levels.task.objectives.task: task
  - _self_

steps: 200000
env:
  num_envs: 16
evaluation:
  episodes: 10
stack: [task]
levels:
  task:
    replay_capacity: 20000  # PPO reads only its last rollout
