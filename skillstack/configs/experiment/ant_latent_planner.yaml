# @package _global_
# A planner learns a model of what the frozen skills of ant_latent_skills do, and plans in it.
defaults:
  - /recipe: over_skills
  - /dynamics@levels.task.learner.dynamics: learned
  - _self_
  - override /learner@levels.task.learner: planner

steps: 60000
env:
  id: skillstack/AntGoal-v0
evaluation:
  count: 1
levels:
  task:
    learner:
      random_fraction: 0.7
      reward:
        _target_: skillstack.GoalDistance
  skill:
    load: runs/ant_latent_skills
    control_interval: 5
