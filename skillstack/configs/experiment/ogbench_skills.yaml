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
    learner:
      updates_per_step: 0.05
      learning_rate: {start: 2.0e-3, end: 1.0e-4, steps: '${steps}'}
    objectives:
      dads:
        offset: 1.0  # so that a flip costs more
        learning_rate: {start: 3.0e-4, end: 3.0e-5, steps: '${steps}'}
