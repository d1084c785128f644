# @package _global_
# A new task from pretrained=RUN: the reward of env.id=, or reward=MODULE.FUNCTION. With steps=0, it
# learns only in the model.
defaults:
  - /recipe: task
  - /objective@levels.task.objectives.doubt: disagreement
  - _self_
  - override /learner@levels.task.learner: svg_dmc

pretrained: ???
steps: 20000
offline_steps: 24000
env:
  id: null
  num_envs: 2
  reward: ${reward}
evaluation:
  count: 2
  episodes: 10
levels:
  task:
    discount: 0.975
    data_focus: 0.5
    learner:
      angles: [position]
      imagined_starts: 0.5
      model_horizon: 4
      warmup_steps: 500
      updates_per_step: 0.25
      learning_rate: {start: 1.5e-3, end: 3.0e-4, steps: '${steps}'}
      model_learning_rate: 1.0e-3
    objectives:
      doubt:
        scale: -0.1  # so that it stays where the model can be trusted
        width: 64
        updates_per_step: 0.1

reward: null
