run_dir: tests/stored/format_2/joystick
seed: 0
steps: 80
device: auto
threads: null
compile: false
cuda_graphs: false
mixed_precision: false
replay_on_device: false
trust: false
logger: tensorboard
checkpoint_seconds: 60
env:
  id: skillstack/Robot-v0
  kwargs: {}
  num_envs: 2
  position: null
  groups:
    turn: body[29:30]
  tasks: {}
  action_repeat: 1
  frames: 3
  vectorization_mode: auto
evaluation:
  count: 0
  episodes: 10
  max_steps: null
  cell_size: 1.0
stack:
- task
levels:
  task:
    load: null
    frozen: null
    explore: null
    command:
      _target_: skillstack.Goals
      low:
      - -0.8
      - -0.5
      - -1
      high:
      - 0.8
      - 0.5
      - 1
    discount: 0.99
    action_scale: 1.0
    control_interval: null
    termination_probability: 0.0
    replay_capacity: 300000
    learner:
      vision:
        _target_: skillstack.Vision
        channels: 16
        size: 32
        shift: 0.05
      _target_: skillstack.SAC
      _partial_: true
      observations: null
      hide: []
      privileged: []
      width: 8
      depth: 2
      warmup_steps: 20
      updates_per_step: 0.75
      batch_size: 128
      learning_rate: 0.002
      max_gradient_norm: 100.0
      target_rate: 0.02
      initial_temperature: 0.2
      target_entropy: null
      regularizers: null
    objectives:
      task:
        _target_: skillstack.Task
        _partial_: true
        scale: 1.0
      track:
        _target_: skillstack.Track
        _partial_: true
        features:
        - velocity
        - turn
        tolerance: 0.5
        scale: 1.0
