# For a body whose steps are cheap: many of them for each update.
defaults:
  - tdmpc2_skills
  - _self_

warmup_steps: 6400
updates_per_step: 0.015625
batch_size: 384
