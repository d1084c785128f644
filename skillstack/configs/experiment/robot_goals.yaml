# @package _global_
# A planner reaches goals with a robot's frozen skills. The robot comes from their run.
defaults:
  - /recipe: over_skills
  - _self_
  - override /learner@levels.task.learner: planner

steps: 0
env:
  id: skillstack/Robot-v0
  kwargs:
    robot: ${levels.skill.load}
    goal_radius: 5.0
    seconds: 20.0
    randomize: false
levels:
  task:
    frozen: true
    learner:
      observations: [position, goal]
      reward:
        _target_: skillstack.GoalDistance
  skill:
    load: runs/robot_skills
    control_interval: 5
