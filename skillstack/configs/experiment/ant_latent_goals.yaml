# @package _global_
# A compass points the frozen skills of ant_latent_skills at goals, so there is nothing to train.
defaults:
  - /recipe: over_skills
  - _self_
  - override /learner@levels.task.learner: compass

steps: 0
env:
  id: skillstack/AntGoal-v0
levels:
  task:
    frozen: true
  skill:
    load: runs/ant_latent_skills
    control_interval: 1
