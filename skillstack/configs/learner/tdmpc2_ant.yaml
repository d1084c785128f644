# TD-MPC2 for a legged body's skills.
defaults:
  - tdmpc2_skills
  - _self_

updates_per_step: 0.25
