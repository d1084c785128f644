# PPO for a skill level, on many environments.
defaults:
  - ppo
  - _self_

width: 128
rollout_size: 4096
epochs: 4
gae_lambda: 0.9
entropy_weight: 0.003
