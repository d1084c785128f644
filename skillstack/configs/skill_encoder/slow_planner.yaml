# For DADS on a legged body: the planner's encoder, starting from the dimensions that change slowly.
defaults:
  - planner
  - _self_

_target_: skillstack.SlowPlannerEncoder
