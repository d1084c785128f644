# @package _global_
# Command 0 walks and 1 runs. Only the conditional discriminator says so.
defaults:
  - /recipe: amp
  - /command@levels.style.command: discrete
  - _self_

steps: 1200000
env:
  id: skillstack/Walker-v0
  num_envs: 128
levels:
  style:
    command:
      size: 2
    learner:
      hide: [position, goal]
    objectives:
      amp:
        features: [body, velocity]

motions:
  - {path: skillstack/walk, command: 0}
  - {path: skillstack/run, command: 1, weight: 2}
