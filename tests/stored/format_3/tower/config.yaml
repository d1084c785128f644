format: 3
run_dir: tests/stored/format_3/tower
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
- task
- skill
compile: null
cuda_graphs: false
mixed_precision: null
replay_on_device: false
env:
  id: skillstack/ArmStack-v0
  kwargs:
    robot: tests/stored/format_3/arm
    objects: 2
    wrong_order: 0.0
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
  episodes: 50
  max_steps: null
  cell_size: 1.0
  score: null
levels:
  task:
    load: null
    load_objectives: true
    load_model: null
    transfer: false
    command: null
    discount: 0.99
    action_scale: 1.0
    replay_capacity: 300000
    frozen: true
    explore: null
    control_interval: null
    termination_probability: 0.0
    learner:
      _target_: skillstack.Rearranger
      _partial_: true
      tolerance: 0.4
      margin: 0.1
    objectives:
      task:
        _target_: skillstack.Task
        _partial_: true
        scale: 1.0
  skill:
    load: tests/stored/format_3/arm
    load_objectives: true
    load_model: null
    transfer: false
    command:
      _target_: skillstack.Placement
      workspace: null
      letting_go: 0.25
    discount: 0.93
    action_scale: 1.0
    replay_capacity: 300000
    frozen: null
    explore: null
    control_interval: 1
    termination_probability: 0.0
    learner:
      _target_: skillstack.SAC
      _partial_: true
      observations:
      - gripper
      - object
      - position
      - hand
      hide: []
      symmetry: null
      privileged: []
      vision:
        _target_: skillstack.Vision
        channels: 16
        size: 32
        shift: 0.05
      width: 8
      depth: 2
      regularizers: null
      warmup_steps: 20
      updates_per_step: 0.15
      batch_size: 16
      learning_rate:
        start: 0.002
        end: 0.0001
        steps: 80
      max_gradient_norm: 100.0
      target_rate: 0.05
      initial_temperature: 0.02
      target_entropy: null
      noise_correlation: 0.6
    objectives:
      place:
        _target_: skillstack.Place
        _partial_: true
        scale: 1.0
        relabel_fraction: 0.6
        lookahead: 15
follow_steps:
- levels.skill.learner.learning_rate.steps
