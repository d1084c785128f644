# @package _global_
# DADS on SAC, on the Ant unless env.id says otherwise.
defaults:
  - /recipe: dads
  - _self_
  - override /learner@levels.skill.learner: sac_skills

steps: 320000
env:
  id: skillstack/Ant-v0
  num_envs: 128
levels:
  skill:
    learner:
      updates_per_step: 0.05
      learning_rate: {start: 2.0e-3, end: 1.0e-4, steps: '${steps}'}
    objectives:
      dads:
        std: 4.0  # it learns from real, noisy steps, for which a narrow model teaches it to slow down
