# @package _global_
# A legged robot's skills in five dimensions: planar velocity, yaw rate, height and pitch.
defaults:
  - robot_skills
  - _self_

env:
  kwargs:
    # What skills vary must cost little or nothing.
    costs: {turning: 0.0, veering: 0.0, height: 0.0, tilt: 0.5, posture: 0.1}
levels:
  skill:
    command:
      size: 5
    objectives:
      dads:
        features: [position]
        values: [yaw_rate, height, pitch]
