# PPO for a humanoid's stiff servos. Three times this noise takes twice the samples.
defaults:
  - ppo_style
  - _self_

initial_std: 0.12
target_kl: 0.04
max_learning_rate: 1.0e-3
learning_rate: 3.0e-4
