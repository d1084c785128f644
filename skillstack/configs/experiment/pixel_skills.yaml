# @package _global_
# METRA on SAC, from the point mass's picture alone. `position` is there to measure by.
defaults:
  - /recipe: metra
  - _self_
  - override /learner@levels.skill.learner: sac

steps: 30000
env:
  id: skillstack/PointPixels-v0
  frames: 2
levels:
  skill:
    discount: 0.9
    learner:
      observations: [image]
      updates_per_step: 0.015
      warmup_steps: 1000
      learning_rate: 1.0e-3
      initial_temperature: 0.05
    objectives:
      metra:
        observations: [image]
        batch_size: 128
        updates_per_step: 0.05
        recent_rows: 60000
        scale: 0.3
