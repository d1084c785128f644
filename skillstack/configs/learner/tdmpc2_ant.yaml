defaults:
  - tdmpc2_skills

warmup_steps: 6400
updates_per_step: 0.015625
batch_size: 384
window: 1
reward_weight: 0.3
value_weight: 1.0
entropy_weight: 4.0e-3
