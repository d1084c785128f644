run_dir: tests/stored/format_2/humanoid_track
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
  id: skillstack/HumanoidTrack-v0
  kwargs:
    robot: skillstack/humanoid
    motions: skillstack/run
    joint_map: null
    randomize: false
  num_envs: 2
  position: null
  groups: {}
  tasks: {}
  action_repeat: 1
  frames: 3
  vectorization_mode: auto
evaluation:
  count: 0
  episodes: 32
  max_steps: null
stack:
- track
levels:
  track:
    load: null
    frozen: null
    explore: null
    command: null
    discount: 0.97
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
      _target_: skillstack.SymmetricPPO
      _partial_: true
      observations:
      - body
      - velocity
      - turn
      - reference
      hide: []
      privileged: []
      width: 8
      depth: 2
      initial_std: 0.125
      rollout_size: 32
      epochs: 3
      minibatch_size: 32
      minibatches: null
      gae_lambda: 0.7
      normalize_advantages: minibatch
      clip: 0.2
      value_clip: null
      entropy_weight: 0.0
      bounds_weight: 0.01
      max_gradient_norm: 0.5
      learning_rate: 0.00025
      critic_rate_factor: 8.0
      target_kl: null
      adapt_rate: rollout
      min_learning_rate: 1.0e-05
      max_learning_rate: 0.01
      regularizers: null
      focus: null
    objectives:
      deepmimic:
        _target_: skillstack.DeepMimic
        _partial_: true
        weights:
        - 0.3
        - 0.05
        - 0.3
        - 0.3
        - 0.05
        tolerances:
        - 0.15
        - 2.0
        - 0.3
        - 0.5
        - 0.05
        scale: 1.0
