# TD-MPC2 for a skill level: it collects with its prior, which is cheap.
defaults:
  - tdmpc2
  - _self_

bins: 37
symlog_limit: 3.6        # up to 35, which a fall can cost at a discount of 0.97
center_rewards: true     # or a bonus for staying up would drown the skills' reward
explore_with: prior
search:
  horizon: 2
  samples: 24
  iterations: 2
  max_std: 0.5
updates_per_step: 0.0625
batch_size: 256
window: 1                # independent transitions teach the values more than sequences at the same cost
learning_rate: 3.0e-3
encoder_rate_factor: 1.0
target_rate: 0.1
reward_weight: 0.3
value_weight: 1.0
entropy_weight: 5.0e-3
