run_dir: tests/stored/format_2/multitask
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
    replay_capacity: 300000
    learner:
      vision:
        _target_: skillstack.Vision
        channels: 16
        size: 32
        shift: 0.05
      _target_: skillstack.MultiTaskSAC
      _partial_: true
      observations: null
      hide: []
      width: 8
      depth: 2
      warmup_steps: 20
      updates_per_step: 0.5
      batch_size: 192
      learning_rate: 0.001
      max_gradient_norm: 100.0
      target_rate: 0.02
      actor_interval: 2
      target_interval: 2
      initial_temperature: 0.1
      shared_temperature: false
      target_entropy: null
      divergence_limit: 100000000.0
      encoder:
        _target_: skillstack.SharedEncoder
        _partial_: true
        size: 4
        width: 8
        target_rate: 0.05
      task_encoder:
        _target_: skillstack.TaskEncoder
        _partial_: true
        size: 8
        trained_by:
        - critic
      critic_gradients:
        _target_: skillstack.GradNorm
        _partial_: true
        asymmetry: 0.5
        learning_rate: 0.01
      actor_gradients:
        _target_: skillstack.PCGrad
        _partial_: true
      auxiliary:
        transition:
          _target_: skillstack.TransitionLoss
          _partial_: true
          weight: 1.0
          width: 8
        reward:
          _target_: skillstack.RewardLoss
          _partial_: true
          weight: 1.0
          width: 8
        decoder:
          _target_: skillstack.DecoderLoss
          _partial_: true
          weight: 1.0
          width: 8
      regularizers: null
    objectives:
      task:
        _target_: skillstack.Task
        _partial_: true
        scale: 1.0
