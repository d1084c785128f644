# @package _global_
# SVG on a task of the DeepMind Control Suite: env.id=dm_control/walker-walk-v0.
defaults:
  - svg
  - /objective@levels.task.objectives.novelty: rnd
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
    discount: 0.98
    learner:
      angles: [position]  # where a task has this group, it may hold a joint that turns without end
      learning_rate: {start: 1.5e-3, end: 3.0e-4, steps: '${steps}'}
    objectives:
      novelty:  # for a first sight of a sparse reward
        scale: {start: 0.1, end: 0.0, steps: 14000}
        width: 64
        updates_per_step: {start: 0.04, end: 0.0, steps: 28000}
