# @package _global_
# Skills for ant_maze: that maze's body, whose motors are strong enough to flip it, on an open floor.
defaults:
  - skills_sac
  - _self_

steps: 640000
env:
  kwargs:
    gear: 150
    terminate_on_flip: true
levels:
  skill:
    action_scale: 0.21  # at full strength, skills flip the body, and it cannot get up
    objectives:
      dads:
        learning_rate: {start: 3.0e-4, end: 3.0e-5, steps: 400000}  # so that directions settle
