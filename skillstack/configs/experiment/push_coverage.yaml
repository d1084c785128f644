# @package _global_
# Skills that must move a block, whose coverage is measured. It takes method= as coverage does.
defaults:
  - coverage
  - _self_

env:
  id: skillstack/Push-v0
  num_envs: 256
evaluation:
  count: 4
  cell_size: 0.1

# The groups that the method reads. With [body, position], skills move the fingertip and not the block.
features: [position]
