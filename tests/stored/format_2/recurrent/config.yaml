run_dir: tests/stored/format_2/recurrent
seed: 0
steps: 80
device: auto
threads: null
compile: false
cuda_graphs: false
mixed_precision: false
replay_on_device: false
trust: false
checkpoint_seconds: 60
env:
  id: Pendulum-v1
  kwargs: {}
  num_envs: 2
  position: null
  groups: {}
  tasks:
    light:
      kwargs:
        g: 5
    heavy:
      kwargs:
        g: 12
  action_repeat: 1
  frames: 3
  vectorization_mode: auto
evaluation:
  count: 0
  episodes: 10
  max_steps: null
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
    replay_capacity: 20000
    learner:
      vision:
        _target_: skillstack.Vision
        channels: 16
        size: 32
        shift: 0.05
      _target_: skillstack.RecurrentPPO
      _partial_: true
      observations: null
      hide: []
      privileged: []
      width: 8
      depth: 2
      initial_std: 0.7
      rollout_size: 32
      epochs: 8
      minibatch_size: 32
      minibatches: null
      gae_lambda: 0.95
      normalize_advantages: minibatch
      clip: 0.2
      value_clip: null
      entropy_weight: 0.0
      bounds_weight: 0.01
      max_gradient_norm: 0.5
      learning_rate: 0.001
      target_kl: 0.01
      adapt_rate: rollout
      min_learning_rate: 1.0e-05
      max_learning_rate: 0.01
      regularizers:
        temporal:
          _target_: skillstack.TemporalSmoothness
          _partial_: true
          weight: 0.1
        spatial:
          _target_: skillstack.SpatialSmoothness
          _partial_: true
          weight: 0.1
          noise: 0.1
          sensitivity: null
        size:
          _target_: skillstack.ActionSize
          _partial_: true
          weight: 0.1
      focus:
        _target_: skillstack.WorstGroup
        _partial_: true
        group: task
        others: 0.0
      cell: gru
      memory_size: 4
      sequence_length: 16
    objectives:
      task:
        _target_: skillstack.Task
        _partial_: true
        scale: 1.0
