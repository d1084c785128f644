# @package _global_
# DeepMimic on PPO: a humanoid follows the clips of `motions`, frame by frame.
defaults:
  - /level@levels.track: base
  - /learner@levels.track.learner: ppo_humanoid
  - /objective@levels.track.objectives.deepmimic: deepmimic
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
stack: [track]
levels:
  track:
    discount: 0.97
    replay_capacity: 20000
    learner:
      observations: [body, velocity, turn, reference]

robot: skillstack/humanoid
motions: skillstack/walk
joint_map: null
