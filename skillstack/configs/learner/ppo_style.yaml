# PPO for a body with position servos, on many environments.
defaults:
  - ppo_skills
  - _self_

initial_std: 0.25
gae_lambda: 0.95
entropy_weight: 0.0
minibatch_size: 512
target_kl: 0.03  # the actions' spread shrinks fourfold, and a fixed rate then overshoots
