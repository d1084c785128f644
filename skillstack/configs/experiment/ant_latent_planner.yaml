# @package _global_
# A planner learns a model of what the frozen skills of ant_latent_skills do, and plans in it.
defaults:
  - /level@levels.task: base
  - /learner@levels.task.learner: planner
  - /dynamics@levels.task.learner.dynamics: learned
  - /objective@levels.task.objectives.task: task
  - /level@levels.skill: base
  - _self_

steps: 60000
env:
  id: skillstack/AntGoal-v0
evaluation:
  count: 1
  episodes: 50
stack: [task, skill]
levels:
  task:
    learner:
      random_fraction: 0.7
      reward:
        _target_: skillstack.GoalDistance
  skill:
    load: runs/ant_latent_skills
    control_interval: 5
