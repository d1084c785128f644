# @package _global_
# A compass points the frozen skills of ant_latent_skills at goals, so there is nothing to train.
defaults:
  - /level@levels.task: base
  - /learner@levels.task.learner: compass
  - /objective@levels.task.objectives.task: task
  - /level@levels.skill: base
  - _self_

steps: 0
env:
  id: skillstack/AntGoal-v0
evaluation:
  episodes: 50
stack: [task, skill]
levels:
  task:
    frozen: true
  skill:
    load: runs/ant_latent_skills
    control_interval: 1
