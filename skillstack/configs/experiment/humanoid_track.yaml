# @package _global_
# DeepMimic on PPO: a humanoid follows the clips of `motions`, frame by frame.
defaults:
  - /recipe: deepmimic
  - _self_

steps: 900000
env:
  id: skillstack/HumanoidTrack-v0
  num_envs: 256
  kwargs:
    robot: ${robot}
    motions: ${motions}
    joint_map: ${joint_map}
    randomize: false
evaluation:
  count: 1

robot: skillstack/humanoid
motions: skillstack/walk
joint_map: null
