# @package _global_
# AMP on PPO: walk at the commanded speed, in the style of `motions`.
defaults:
  - /recipe: amp
  - /command@levels.style.command: goals
  - /objective@levels.style.objectives.speed: track
  - _self_

steps: 1500000
env:
  id: skillstack/Walker-v0
  num_envs: 128
levels:
  style:
    command:  # m/s
      low: [0.6]
      high: [1.6]
    learner:
      hide: [position, goal]
    objectives:
      speed:
        scale: 0.04
