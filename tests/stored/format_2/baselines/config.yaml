run_dir: tests/stored/format_2/baselines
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
  id: skillstack/Push-v0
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
  episodes: 48
  max_steps: 200
  cell_size: 0.1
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
      value_clip: null
      entropy_weight: 0.003
      bounds_weight: 0.01
      max_gradient_norm: 0.5
      learning_rate: 0.001
      critic_rate_factor: 1.0
      target_kl: null
      adapt_rate: rollout
      min_learning_rate: 1.0e-05
      max_learning_rate: 0.01
      regularizers: null
      focus: null
    objectives:
      diayn:
        vision:
          _target_: skillstack.Vision
          channels: 16
          size: 32
          shift: 0.05
        _target_: skillstack.DIAYN
        _partial_: true
        observations: null
        width: 8
        depth: 2
        learning_rate:
          start: 0.001
          end: 5.0e-05
          steps: 80
        batch_size: 256
        recent_rows: 8192
        updates_per_step: 0.002
        relabel_fraction: 0.0
        scale: 1.0
      lsd:
        _target_: skillstack.LSD
        _partial_: true
        observations: null
        width: 8
        depth: 2
        learning_rate: 0.001
        batch_size: 256
        recent_rows: 20000
        updates_per_step: 0.05
        calibration_steps: 20000
        spread: true
        relabel_fraction: 0.5
        scale: 1.0
      csd:
        _target_: skillstack.CSD
        _partial_: true
        observations: null
        width: 8
        depth: 2
        learning_rate: 0.001
        batch_size: 256
        recent_rows: 20000
        updates_per_step: 0.05
        calibration_steps: 20000
        initial_dual: 3000.0
        dual_rate_factor: 10.0
        slack: 1.0e-06
        spread: true
        relabel_fraction: 0.5
        scale: 1.0
      csf:
        vision:
          _target_: skillstack.Vision
          channels: 16
          size: 32
          shift: 0.05
        _target_: skillstack.CSF
        _partial_: true
        observations: null
        width: 8
        depth: 2
        learning_rate: 0.001
        batch_size: 256
        recent_rows: 20000
        updates_per_step: 0.05
        prior_samples: 256
        contrast_weight: 5.0
        spread: true
        relabel_fraction: 0.5
        scale: 1.0
