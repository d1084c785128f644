# @package _global_
# METRA on PPO on the Ant. Every part reads the whole observation.
defaults:
  - /recipe: metra
  - _self_

steps: 1600000
env:
  id: skillstack/Ant-v0
  num_envs: 128
levels:
  skill:
    discount: 0.97
    action_scale: 0.7  # at full strength it flips, which the slow start can take for travel
    termination_probability: 0.01
    replay_capacity: 20000
    learner:
      learning_rate: {start: 1.0e-3, end: 5.0e-5, steps: '${steps}'}
    objectives:
      metra:
        # A slower map keeps each skill's direction from wandering.
        learning_rate: {start: 1.0e-3, end: 5.0e-5, steps: 800000}
        updates_per_step: 0.002
        recent_rows: 8192
        slow_start_steps: 40000  # or some seeds' skills end near a line
