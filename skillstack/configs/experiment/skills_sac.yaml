# @package _global_
# DADS on SAC, on the Ant unless env.id says otherwise.
defaults:
  - /recipe: dads_model_free
  - _self_

steps: 320000
env:
  id: skillstack/Ant-v0
  num_envs: 128
levels:
  skill:
    discount: 0.975
    objectives:
      dads:
        std: 6.0
        relabel_fraction: 0.75
        updates_per_step: 0.004
        recent_rows: 20000
