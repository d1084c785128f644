# SVG for the Control Suite, or TD-MPC2 where a command needs it: see runs/fallback.py.
defaults:
  - tdmpc2_dmc
  - tdmpc2_dmc@fallback
  - svg
  - _self_

model_weight_decay: 0.1
horizon: 8
batch_size: 72
noise_correlation: 0.5
warmup_steps: 3000
updates_per_step: 0.16
