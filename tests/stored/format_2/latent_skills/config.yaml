run_dir: tests/stored/format_2/latent_skills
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
  episodes: 32
  max_steps: null
stack:
- skill
levels:
  skill:
    load: null
    frozen: null
    explore: null
    command:
      _target_: skillstack.Sphere
      size: 2
    discount: 0.97
    action_scale: 1.0
    control_interval: null
    termination_probability: 0.01
    replay_capacity: 20000
    learner:
      vision:
        _target_: skillstack.Vision
        channels: 16
        size: 32
        shift: 0.05
      _target_: skillstack.PPO
      _partial_: true
      observations: null
      hide: []
      privileged: []
      width: 8
      depth: 2
      initial_std: 0.7
      rollout_size: 32
      epochs: 4
      minibatch_size: 32
      minibatches: null
      gae_lambda: 0.9
      normalize_advantages: minibatch
      clip: 0.2
      value_clip: 0.2
      entropy_weight: 0.003
      bounds_weight: 0.01
      max_gradient_norm: 0.5
      learning_rate: 0.001
      target_kl: null
      adapt_rate: rollout
      min_learning_rate: 1.0e-05
      max_learning_rate: 0.01
      regularizers: null
      focus: null
    objectives:
      metra:
        vision:
          _target_: skillstack.Vision
          channels: 16
          size: 32
          shift: 0.05
        _target_: skillstack.METRA
        _partial_: true
        observations: null
        width: 8
        depth: 2
        learning_rate:
          start: 0.001
          end: 5.0e-05
          steps: 800000
        batch_size: 256
        recent_rows: 8192
        updates_per_step: 0.1
        initial_dual: 30.0
        dual_rate_factor: 10.0
        slack: 0.001
        spread: true
        relabel_fraction: 0.5
        scale: 1.0
