# @package _global_
# Skills that must move a block, whose coverage is measured. It takes method= as ant_coverage does.
defaults:
  - ant_coverage
  - _self_

steps: 1000000
env:
  id: skillstack/Push-v0
evaluation:
  cell_size: 0.1
