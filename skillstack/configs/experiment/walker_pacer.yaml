# @package _global_
# SAC keeps up with a pacer by telling the frozen level of walker_style how fast to walk.
defaults:
  - /recipe: task
  - /level@levels.style: base
  - _self_

steps: 100000
env:
  id: skillstack/WalkerPacer-v0
  num_envs: 64
evaluation:
  count: 2
stack: [task, style]
levels:
  task:
    discount: 0.98
    learner:
      observations: [goal, velocity]
      width: 64
      warmup_steps: 10000
      updates_per_step: 0.03
      initial_temperature: 0.02
  style:
    load: runs/walker_style
    control_interval: 10
