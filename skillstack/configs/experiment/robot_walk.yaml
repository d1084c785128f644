# @package _global_
# A legged robot learns to follow a joystick: robot=FILE, with terrain=rough or scene=FILE.xml.
defaults:
  - /level@levels.skill: base
  - /command@levels.skill.command: joystick
  - /learner@levels.skill.learner: sac_robot
  - /objective@levels.skill.objectives.follow: follow
  - _self_

steps: 1000000
stack: [skill]
env:
  id: skillstack/RobotWalk-v0
  num_envs: 64
  kwargs:
    robot: ${robot}
    scene: ${scene}
    terrain: ${terrain}
    randomize: false
    fallen: 0.0
evaluation:
  count: 2
levels:
  skill:
    discount: 0.96
    termination_probability: 0.005
    replay_capacity: 400000
    objectives:
      follow:
        speed_tolerance: {start: 1.0, end: 0.5, steps: 300000}  # a first gait needs a wide one
        yaw_tolerance: {start: 0.8, end: 0.5, steps: '${steps}'}
    learner:
      observations: [body, scan]  # what the robot can measure on board
      hide: []
      privileged: [velocity, ground]
      warmup_steps: 3200
      width: 192
      noise_correlation: 0.4
      updates_per_step: 0.125
      learning_rate: {start: 2.0e-3, end: 1.0e-4, steps: '${steps}'}

robot: skillstack/quadruped
scene: null
terrain: null
