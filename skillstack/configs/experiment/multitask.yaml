# @package _global_
# One policy stands, walks or runs, as its task says.
defaults:
  - /recipe: task
  - _self_
  - override /learner@levels.task.learner: multitask_sac

steps: 600000
env:
  id: null
  num_envs: 12
  action_repeat: 2
  tasks:
    stand: {id: dm_control/walker-stand-v0}
    walk: {id: dm_control/walker-walk-v0}
    run: {id: dm_control/walker-run-v0}
evaluation:
  count: 6
  episodes: 15
levels:
  task:
    discount: 0.98
    learner:
      warmup_steps: 4000
      updates_per_step: 0.25
