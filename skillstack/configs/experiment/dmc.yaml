# @package _global_
# SVG on a task of the DeepMind Control Suite: env.id=dm_control/walker-walk-v0.
defaults:
  - svg
  - _self_
  - override /learner@levels.task.learner: svg_dmc

steps: 100000
env:
  num_envs: 4
  action_repeat: 2
evaluation:
  count: 2
levels:
  task:
    discount: 0.985
    learner:
      angles: [position]  # where a task has this group, it may hold a joint that turns without end
      learning_rate: {start: 1.5e-3, end: 3.0e-4, steps: '${steps}'}
