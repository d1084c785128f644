defaults:
  - /vision@vision: default
  - _self_

_target_: skillstack.DIAYN
_partial_: true

# The discriminator.
observations: null       # the groups that it reads; default: all
width: 128
depth: 2
learning_rate: 1.0e-3    # (schedule)
batch_size: 256
recent_rows: 20000       # it is fitted to so many of the newest transitions
updates_per_step: 0.008  # for each environment step

# The reward.
relabel_fraction: 0.0    # the share of sampled windows that is learned under a new skill (not PPO)
scale: 1.0               # (schedule)
