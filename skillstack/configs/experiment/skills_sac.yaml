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
