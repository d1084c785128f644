defaults:
  - tdmpc2_skills

warmup_steps: 3200
updates_per_step: 0.03125
