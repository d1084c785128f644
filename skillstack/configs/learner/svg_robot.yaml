# SVG for a legged robot's skills, which also learns from mirror images of its transitions.
defaults:
  - svg_skills
  - _self_

heading: heading
updates_per_step: {steps: 30000}  # so that a shorter run makes more of each step
symmetry:
  _target_: skillstack.Symmetry
