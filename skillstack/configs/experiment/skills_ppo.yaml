# @package _global_
# DADS on PPO, on the Ant unless env.id says otherwise.
defaults:
  - /recipe: dads_model_free
  - _self_
  - override /learner@levels.skill.learner: ppo_skills

steps: 1500000
env:
  id: skillstack/Ant-v0
  num_envs: 128
levels:
  skill:
    discount: 0.97
    replay_capacity: 20000
    objectives:
      dads:
        std: 3.0
        learning_rate: 1.0e-4  # a slow model keeps each skill's direction from wandering
        updates_per_step: 0.002
        recent_rows: 8192
