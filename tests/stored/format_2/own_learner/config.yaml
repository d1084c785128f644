run_dir: tests/stored/format_2/own_learner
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
  id: skillstack/PointMass-v0
  kwargs: {}
  num_envs: 2
  position: null
  groups: {}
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
    command: null
    discount: 0.99
    action_scale: 1.0
    control_interval: null
    termination_probability: 0.0
    replay_capacity: 300000
    objectives:
      task:
        _target_: skillstack.Task
        _partial_: true
        scale: 1.0
    learner:
      _target_: tests.stored.own_parts.Linear
      _partial_: true
