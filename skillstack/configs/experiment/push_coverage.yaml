# @package _global_
# Skills that must move a block, whose coverage is measured. It takes method= as ant_coverage does.
defaults:
  - ant_coverage
  - _self_

steps: 1000000
env:
  id: skillstack/Push-v0
evaluation:
  count: 4
  cell_size: 0.1
levels:
  skill:
    action_scale: 1.0
    learner:
      initial_std: 0.7
      rollout_size: 4096
      minibatch_size: 256

# The groups that the method reads. With [body, position], skills move the fingertip and not the block.
features: [position]
