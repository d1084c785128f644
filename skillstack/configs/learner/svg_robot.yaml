# SVG for a legged robot's skills, which also learns from mirror images of its transitions.
defaults:
  - svg_skills
  - _self_

heading: heading
symmetry:
  _target_: skillstack.Symmetry
