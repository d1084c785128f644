# SVG for a legged body's skills.
defaults:
  - svg_skills
  - _self_

# As many updates in all as svg_skills makes, but sooner: a first gait takes only 5,000 steps.
updates_per_step: {start: 1.2, end: 0.04, steps: '${steps}', power: 10}
