# @package _global_
# A planner and its skills learn together to reach goals, in the space of the planner's encoder.
defaults:
  - /recipe: dads
  - /skill_encoder@levels.skill.objectives.dads.encoder: planner
  - /level@levels.task: base
  - /learner@levels.task.learner: planner
  - /objective@levels.task.objectives.task: task
  - _self_
  - override /learner@levels.skill.learner: sac

steps: 20000
env:
  id: skillstack/PointGoal-v0
evaluation:
  count: 2
  episodes: 50
stack: [task, skill]
levels:
  task:
    learner:
      updates_per_step: 0.04
  skill:
    control_interval: 5
    termination_probability: 0.0
    learner:
      hide: []
      width: 64
      updates_per_step: 0.05
      initial_temperature: 0.02
