# TD-MPC2 for the Control Suite.
defaults:
  - tdmpc2
  - _self_

bins: 51
symlog_limit: 5.0
warmup_steps: 8000
normalizer_steps: 8000
window: 2
target_rate: 0.08
encoder_rate_factor: 1.0
reward_weight: 0.3
value_weight: 0.3
