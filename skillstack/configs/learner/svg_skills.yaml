# SVG for a skill level.
defaults:
  - svg
  - _self_

# The first steps teach the most.
updates_per_step: {start: 0.25, end: 0.05, steps: '${steps}'}
# The skill model learns from exploring, and should predict what skills do without its noise.
entropy_per_dimension: {start: -0.3, end: -1.25, steps: '${steps}'}
