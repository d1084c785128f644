# @package _global_
# As ant_joint, but no part is told which dimensions are the position or the goal.
defaults:
  - ant_joint
  - /skill_encoder@levels.skill.objectives.dads.encoder: slow_planner
  - _self_

levels:
  task:
    learner:
      observations: null
      # A faster encoder overfits the first few goals, and mixes the gait into its state.
      encoder_rate_factor: 0.1
  skill:
    learner:
      hide: []
    objectives:
      dads:
        prior_samples: 8
