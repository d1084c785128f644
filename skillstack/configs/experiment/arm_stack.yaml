# @package _global_
# A planner builds a tower of objects=N with an arm's frozen skill. The arm comes from its run.
defaults:
  - /recipe: over_skills
  - _self_
  - override /learner@levels.task.learner: rearranger

steps: 0
env:
  id: skillstack/ArmStack-v0
  kwargs:
    robot: ${levels.skill.load}
    objects: ${objects}
    wrong_order: 0.0
levels:
  task:
    frozen: true
  skill:
    load: runs/arm_skills
    control_interval: 1

objects: 3
