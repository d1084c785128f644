# @package _global_
# AMP on PPO: walk at the commanded speed, in the style of `motions`.
defaults:
  - /level@levels.style: base
  - /command@levels.style.command: goals
  - /learner@levels.style.learner: ppo_style
  - /objective@levels.style.objectives.amp: amp
  - /objective@levels.style.objectives.speed: track
  - _self_

steps: 1500000
env:
  id: skillstack/Walker-v0
  num_envs: 128
stack: [style]
levels:
  style:
    discount: 0.97
    termination_probability: 0.01
    replay_capacity: 20000
    command:  # m/s
      low: [0.6]
      high: [1.6]
    learner:
      hide: [position, goal]
    objectives:
      amp:
        motions: ${motions}
        joint_map: ${joint_map}
      speed:
        scale: 0.04

motions: skillstack/walk
joint_map: null
