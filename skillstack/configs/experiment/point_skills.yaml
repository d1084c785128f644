# @package _global_
# DADS on TD-MPC2 on a point mass with inertia.
defaults:
  - /recipe: dads
  - _self_
  - override /learner@levels.skill.learner: tdmpc2_skills

steps: 8000
env:
  id: skillstack/PointMass-v0
evaluation:
  count: 2
