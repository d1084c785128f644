format: 3
run_dir: tests/stored/format_3/walk
seed: 0
steps: 80
data: null
offline_steps: null
pretrained: null
device: auto
threads: null
trust: false
logger: tensorboard
checkpoint_seconds: 60
stack:
- skill
compile: null
cuda_graphs: false
mixed_precision: null
replay_on_device: false
env:
  id: skillstack/RobotWalk-v0
  kwargs:
    robot: skillstack/quadruped
    scene: null
    terrain: rough
    randomize: true
    fallen: 0.0
    seconds: 1
  num_envs: 2
  position: null
  groups: {}
  tasks: {}
  reward: null
  action_repeat: 1
  frames: 3
  vectorization_mode: auto
evaluation:
  count: 0
  episodes: 32
  max_steps: null
  cell_size: 1.0
  score: null
levels:
  skill:
    load: null
    load_objectives: true
    load_model: null
    transfer: false
    command:
      _target_: skillstack.Joystick
      limits: null
      standing: 0.1
    discount: 0.96
    action_scale: 1.0
    replay_capacity: 400000
    frozen: null
    explore: null
    control_interval: null
    termination_probability: 0.005
    learner:
      _target_: skillstack.SAC
      _partial_: true
      observations:
      - body
      - scan
      - clock
      hide: []
      symmetry:
        _target_: skillstack.Symmetry
        observation: null
        action: null
        command: null
      privileged:
      - velocity
      - ground
      vision:
        _target_: skillstack.Vision
        channels: 16
        size: 32
        shift: 0.05
      width: 16
      depth: 2
      regularizers: null
      warmup_steps: 20
      updates_per_step: 0.125
      batch_size: 16
      learning_rate:
        start: 0.002
        end: 0.0001
        steps: 80
      max_gradient_norm: 100.0
      target_rate: 0.05
      initial_temperature: 0.02
      target_entropy: null
      noise_correlation: 0.4
      entropy_per_dimension:
        start: 0.0
        end: -1.0
        steps: 80
      max_std:
        start: 0.5
        end: 0.16
        steps: 80
        power: 1.5
    objectives:
      follow:
        _target_: skillstack.Follow
        _partial_: true
        scale: 5.0
        speed_tolerance:
          start: 2.0
          end: 0.5
          steps: 500000
          power: 2
        yaw_tolerance:
          start: 2.0
          end: 0.45
          steps: 80
          power: 4
        stepping:
          start: 3.0
          end: 1.2
          steps: 80
        resting:
          start: 0.4
          end: 1.0
          steps: 300000
        relabel_fraction: 0.3
follow_steps:
- levels.skill.learner.learning_rate.steps
- levels.skill.learner.entropy_per_dimension.steps
- levels.skill.learner.max_std.steps
- levels.skill.objectives.follow.yaw_tolerance.steps
- levels.skill.objectives.follow.stepping.steps
