# SVG for the Control Suite.
defaults:
  - svg
  - _self_

model_weight_decay: 0.1
horizon: 8
batch_size: 72
noise_correlation: 0.5
warmup_steps: 3000
updates_per_step: 0.16
