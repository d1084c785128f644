# SAC for a skill level, on a body whose steps are cheap.
defaults:
  - sac
  - _self_

warmup_steps: 6400
updates_per_step: 0.03125
batch_size: 256
target_rate: 0.05
initial_temperature: 0.02
