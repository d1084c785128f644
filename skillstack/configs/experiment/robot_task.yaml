# @package _global_
# SAC learns reward=MODULE.FUNCTION in scene=FILE.xml, by commanding a robot's frozen walk.
defaults:
  - /recipe: over_skills
  - _self_

steps: 100000
env:
  id: skillstack/Robot-v0
  num_envs: 32
  kwargs:
    robot: ${levels.skill.load}
    scene: ${scene}
    reward: ${reward}
    seconds: 20.0
    scatter: 0.0
    randomize: false
evaluation:
  count: 2
levels:
  task:
    discount: 0.99
    learner:
      observations: [parts, velocity, yaw_rate]
      warmup_steps: 5000
      updates_per_step: 0.1
      batch_size: 256
      initial_temperature: 0.02
      learning_rate: {start: 1.0e-3, end: 1.0e-4, steps: '${steps}'}
  skill:
    load: runs/robot_walk
    control_interval: 8

scene: null
reward: ???
