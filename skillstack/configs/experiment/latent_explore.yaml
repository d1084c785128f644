# @package _global_
# `explore` with no coordinates: the graph is in METRA's φ, and the goal is a whole observation.
defaults:
  - explore
  - _self_

env:
  id: ogbench:antmaze-large-v0
  position: null
  groups:
    goal: info.goal[0:29]
levels:
  task:
    learner:
      position: body
  skill:
    load: runs/ogbench_latent_skills
