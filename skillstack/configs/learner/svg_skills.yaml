# SVG for a skill level.
defaults:
  - svg
  - _self_

model_noise: true  # without it, some of a robot's skills fail outside the model
# The first steps teach the most.
updates_per_step: {start: 1.0, end: 0.15, steps: '${steps}', power: 5}
learning_rate: {start: 2.0e-3, end: 1.0e-4, steps: '${steps}'}  # so that the gaits settle
# The skill model learns from exploring, and should predict what skills do without its noise.
entropy_per_dimension: {start: -0.3, end: -1.25, steps: '${steps}'}
noise_scale: {start: 1.0, end: 0.0, steps: '${steps}', power: 0.5}
