# @package _global_
# From nothing, on the point mass: `task` names places, `goal` goes there by picking skills, and
# `skill` discovers those.
defaults:
  - /recipe/task
  - /level@levels.goal: base
  - /command@levels.goal.command: goals
  - /learner@levels.goal.learner: sac
  - /objective@levels.goal.objectives.goal: goal
  - /recipe: dads
  - _self_
  - override /learner@levels.skill.learner: sac

steps: 40000
env:
  id: skillstack/PointGoal-v0
stack: [task, goal, skill]
levels:
  task:
    discount: 0.95
    learner:
      observations: [position, goal]
      width: 64
      updates_per_step: 0.05
      initial_temperature: 0.02
  goal:
    discount: 0.95
    control_interval: 5
    learner:
      hide: [goal]
      width: 64
      updates_per_step: 0.05
      initial_temperature: 0.02
    objectives:
      goal:
        tolerance: 0.25
  skill:
    control_interval: 3
    termination_probability: 0.0
    learner:
      width: 64
      updates_per_step: 0.05
      initial_temperature: 0.02
