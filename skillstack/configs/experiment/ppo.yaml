# @package _global_
# PPO on any environment's own reward.
defaults:
  - /recipe: task
  - _self_
  - override /learner@levels.task.learner: ppo

steps: 200000
env:
  num_envs: 16
evaluation:
  episodes: 10
levels:
  task:
    replay_capacity: 20000  # PPO reads only its last rollout
