# @package _global_
# DADS on TD-MPC2 on the Ant. Its steps are cheap, so it takes many for each update.
defaults:
  - skills
  - _self_

steps: 640000
env:
  id: skillstack/Ant-v0
  num_envs: 128
levels:
  skill:
    discount: 0.975
    learner:
      warmup_steps: 6400
      updates_per_step: 0.015625
      batch_size: 384
    objectives:
      dads:
        offset: 0.0  # this body cannot fall, so staying alive need not pay
        updates_per_step: 0.004
        recent_rows: 20000
