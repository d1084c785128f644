# For DADS: an encoder that the planner above trains, to predict its reward.
defaults:
  - /vision@vision: default
  - _self_

_target_: skillstack.PlannerEncoder
_partial_: true

observations: null  # the groups that it reads; default: all
state_size: 2       # the dimensions whose change the skill model predicts
context_size: 4     # those that it is only given, and that a plan holds fixed
width: 64
