# @package _global_
# TD-MPC2 on a task of the DeepMind Control Suite: env.id=dm_control/walker-walk-v0.
defaults:
  - tdmpc2
  - _self_

steps: 100000
env:
  num_envs: 8
  action_repeat: 2
evaluation:
  count: 2
levels:
  task:
    discount: 0.98
    learner:
      angles: [position]  # where a task has this group, it may hold a joint that turns without end
      width: 128
      latent_size: 64
      bins: 51
      symlog_limit: 5.0
      warmup_steps: 8000
      normalizer_steps: 8000
      updates_per_step: 0.25
      learning_rate: {start: 1.5e-3, end: 3.0e-4, steps: 100000}
      batch_size: 128
      window: 2
      target_rate: 0.08
      encoder_rate_factor: 1.0
      reward_weight: 0.3
      value_weight: 0.3
