# @package _global_
# A planner and the Ant's skills learn together, from nothing, to reach goals.
defaults:
  - ant_skills
  - /level@levels.task: base
  - /learner@levels.task.learner: planner
  - /objective@levels.task.objectives.task: task
  - _self_

steps: 60000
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
      updates_per_step: 0.04
  skill:
    action_scale: 0.7  # at full strength, a sudden change of skill sometimes flips the Ant
    control_interval: 10
    termination_probability: 0.0
    learner:
      learning_rate: {start: 1.0e-3, end: 3.0e-4, steps: '${steps}'}
      updates_per_step: {start: 0.4, end: 0.02, steps: '${steps}', power: 4}
