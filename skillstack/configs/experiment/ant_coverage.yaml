# @package _global_
# METRA's Ant benchmark. It takes method= as coverage does.
defaults:
  - coverage
  - _self_

steps: 15000000
env:
  id: skillstack/MetraAnt-v0
  num_envs: 256
levels:
  skill:
    discount: 0.985
    termination_probability: 0.003
    action_scale: 0.6  # at full strength, the Ant flips before it learns to walk
    learner:
      initial_std: 0.35
      rollout_size: 8192
      minibatch_size: 1024
