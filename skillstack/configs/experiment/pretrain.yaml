# @package _global_
# Exploring with no reward, for a world model and data that `adapt` can reuse: env.id=, or data=PATH.
defaults:
  - /recipe: dads
  - /objective@levels.skill.objectives.novelty: rnd
  - _self_

steps: 200000
env:
  id: null
  num_envs: 8
  action_repeat: 2
evaluation:
  count: 0
levels:
  skill:
    command:
      size: 6
      standing: 0.0
    learner:
      hide: []
      angles: [position]  # where a task has this group, it may hold a joint that turns without end
      model_weight_decay: 0.1
      model_horizon: 4
      updates_per_step: 0.06
      learning_rate: 1.0e-3
      model_learning_rate: {start: 2.0e-3, end: 3.0e-4, steps: '${steps}'}
      entropy_per_dimension: -0.3
      noise_scale: 1.0
      noise_correlation: 0.5
    objectives:
      dads:
        values: null  # a skill holds the whole observation at a value of its own
        std: 3.0
        updates_per_step: 0.002
      novelty:
        scale: 1.0
        slowness: 2.0  # or it flails on the floor, and seldom stands or runs
