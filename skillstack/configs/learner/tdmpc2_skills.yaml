# TD-MPC2 for a skill level: blind to where it is, and collecting with its prior, which is cheap.
defaults:
  - tdmpc2

hide: [position, goal]
bins: 51
symlog_limit: 5.0
explore_with: prior
prior_trajectories: 8
search:
  samples: 24
  iterations: 2
  max_std: 0.5
updates_per_step: 0.0625
window: 2
learning_rate: 2.0e-3
target_rate: 0.1
entropy_weight: 1.0e-2
