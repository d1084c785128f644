# @package _global_
# Skills for `explore`: DADS on SAC, for OGBench's Ant on an open floor.
defaults:
  - skills_sac
  - _self_

steps: 800000
env:
  id: skillstack/OgbenchAnt-v0
  position: body[0:2]
levels:
  skill:
    termination_probability: 0.04  # a maze asks for sharp turns
