# @package _global_
# A planner and the Ant's skills learn together, from nothing, to reach goals.
defaults:
  - ant_skills
  - /level@levels.task: base
  - /learner@levels.task.learner: planner
  - /objective@levels.task.objectives.task: task
  - _self_

steps: 400000
env:
  id: skillstack/AntGoal-v0
evaluation:
  count: 5
  episodes: 50
stack: [task, skill]
levels:
  task:
    learner:
      observations: [position, goal]
  skill:
    control_interval: 10
    termination_probability: 0.0
    learner:
      learning_rate: 3.0e-3
