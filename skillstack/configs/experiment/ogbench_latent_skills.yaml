# @package _global_
# Skills for latent_explore: METRA on SAC reads OGBench's whole observation, and nothing names x and y.
defaults:
  - /recipe: metra
  - _self_
  - override /learner@levels.skill.learner: sac_skills

steps: 800000
env:
  id: skillstack/OgbenchAnt-v0
  num_envs: 128
levels:
  skill:
    discount: 0.975
    action_scale: 0.7  # at full strength they leap, and flip against walls
    learner:
      learning_rate: {start: 2.0e-3, end: 1.0e-4, steps: '${steps}'}
    objectives:
      metra:
        learning_rate: {start: 1.0e-3, end: 5.0e-5, steps: 500000}
        updates_per_step: 0.004
        relabel_fraction: 0.75
        slow_start_steps: 20000  # or skills only vary the pose
