# SAC for a legged robot's skills, which also learns from mirror images of its transitions.
defaults:
  - sac_skills
  - _self_

symmetry:
  _target_: skillstack.Symmetry
