run_dir: tests/stored/format_2/scene_tasks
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
  kwargs:
    robot: tests/stored/scene.xml
  num_envs: 2
  position: null
  groups: {}
  tasks:
    light:
      kwargs:
        stiffness: 10
    heavy:
      kwargs:
        stiffness: 20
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
    command: null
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
