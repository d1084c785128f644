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
        scale: 5.0  # early rewards are products of small factors, and would drown in the critics' noise
        # A first gait needs wide tolerances.
        speed_tolerance: {start: 2.0, end: 0.5, steps: 500000, power: 2}
        yaw_tolerance: {start: 2.0, end: 0.45, steps: '${steps}', power: 4}
        stepping: {start: 3.0, end: 1.2, steps: '${steps}'}
        resting: {start: 0.4, end: 1.0, steps: 300000}
    learner:
      observations: [body, scan, clock]  # what the robot can measure on board
      hide: []
      privileged: [velocity, ground]
      warmup_steps: 3200
      width: 192
      entropy_per_dimension: {start: 0.0, end: -1.0, steps: '${steps}'}
      max_std: {start: 0.5, end: 0.16, steps: '${steps}', power: 1.5}
      noise_correlation: 0.4
      updates_per_step: 0.125
      learning_rate: {start: 2.0e-3, end: 1.0e-4, steps: '${steps}'}

robot: skillstack/quadruped
scene: null
terrain: null
