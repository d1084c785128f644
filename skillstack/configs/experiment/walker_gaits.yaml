# @package _global_
# Command 0 walks and 1 runs. Only the conditional discriminator says so.
defaults:
  - /level@levels.style: base
  - /command@levels.style.command: discrete
  - /learner@levels.style.learner: ppo_style
  - /objective@levels.style.objectives.amp: amp
  - _self_

steps: 1200000
env:
  id: skillstack/Walker-v0
  num_envs: 128
stack: [style]
levels:
  style:
    discount: 0.97
    termination_probability: 0.01
    replay_capacity: 20000
    command:
      size: 2
    learner:
      hide: [position, goal]
    objectives:
      amp:
        motions: ${motions}
        joint_map: ${joint_map}
        features: [body, velocity]

motions:
  - {path: skillstack/walk, command: 0}
  - {path: skillstack/run, command: 1, weight: 2}
joint_map: null
