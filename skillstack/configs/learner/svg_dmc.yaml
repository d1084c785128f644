# SVG for the Control Suite.
defaults:
  - svg
  - _self_

model_weight_decay: 0.1
width: 192
horizon: 4
batch_size: 128
noise_correlation: 0.5
warmup_steps: 3000
updates_per_step: {start: 0.36, end: 0.1, steps: '${steps}'}
