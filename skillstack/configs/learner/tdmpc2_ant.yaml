defaults:
  - tdmpc2_skills

bins: 25
symlog_limit: 2.5
search:
  horizon: 2
warmup_steps: 6400
updates_per_step: 0.015625
batch_size: 384
window: 1
encoder_rate_factor: 1.0
reward_weight: 0.3
value_weight: 1.0
entropy_weight: 5.0e-3
