# @package _global_
# Skills for ant_maze: that maze's body, whose motors are strong enough to flip it, on an open floor.
defaults:
  - skills_ppo
  - _self_

steps: 1200000
env:
  kwargs:
    gear: 150
    terminate_on_flip: true
levels:
  skill:
    learner:
      initial_std: 0.3
    objectives:
      dads:
        std: 4.0
        offset: 1.0  # so that a flip costs more than any skill loses by staying up
