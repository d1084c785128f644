# @package _global_
# A planner reaches goals with frozen skills and a given reward, so there is nothing to train.
defaults:
  - ant_joint
  - _self_

steps: 0
levels:
  task:
    frozen: true
    learner:
      reward:
        _target_: skillstack.GoalDistance
  skill:
    load: skillstack/ant_skills  # packaged
    control_interval: 5
