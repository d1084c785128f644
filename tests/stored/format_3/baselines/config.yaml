format: 3
run_dir: tests/stored/format_3/baselines
seed: 0
steps: 80
device: auto
threads: null
trust: false
logger: tensorboard
checkpoint_seconds: 60
stack:
- skill
compile: false
cuda_graphs: false
mixed_precision: false
replay_on_device: false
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
  score: null
levels:
  skill:
    load: null
    load_model: null
    transfer: false
    command:
      _target_: skillstack.Sphere
      size: 2
    discount: 0.97
    action_scale: 1.0
    replay_capacity: 20000
    frozen: null
    explore: null
    control_interval: null
    termination_probability: 0.01
    learner:
      _target_: skillstack.PPO
      _partial_: true
      observations: null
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
      initial_std: 0.7
      regularizers: null
      gae_lambda: 0.9
      normalize_advantages: minibatch
      clip: 0.2
      value_clip: null
      entropy_weight: 0.003
      bounds_weight: 0.01
      focus: null
      rollout_size: 32
      epochs: 4
      minibatch_size: 32
      minibatches: null
      learning_rate:
        start: 0.001
        end: 5.0e-05
        steps: 80
      critic_rate_factor: 1.0
      max_gradient_norm: 0.5
      target_kl: null
      adapt_rate: rollout
      min_learning_rate: 1.0e-05
      max_learning_rate: 0.01
    objectives:
      diayn:
        _target_: skillstack.DIAYN
        _partial_: true
        observations:
        - position
        width: 8
        depth: 2
        learning_rate:
          start: 0.001
          end: 5.0e-05
          steps: 80
        vision:
          _target_: skillstack.Vision
          channels: 16
          size: 32
          shift: 0.05
        scale: 1.0
        batch_size: 256
        recent_rows: 8192
        updates_per_step: 0.002
        relabel_fraction: 0.0
      lsd:
        _target_: skillstack.LSD
        _partial_: true
        observations: null
        width: 8
        depth: 2
        learning_rate: 0.001
        calibration_steps: 5000
        scale: 1.0
        batch_size: 256
        recent_rows: 20000
        updates_per_step: 0.05
        relabel_fraction: 0.5
        spread: true
      csd:
        _target_: skillstack.CSD
        _partial_: true
        observations: null
        width: 8
        depth: 2
        learning_rate: 0.001
        calibration_steps: 5000
        initial_dual: 3000.0
        dual_rate_factor: 10.0
        slack: 1.0e-06
        scale: 1.0
        batch_size: 256
        recent_rows: 20000
        updates_per_step: 0.05
        relabel_fraction: 0.5
        spread: true
      csf:
        _target_: skillstack.CSF
        _partial_: true
        observations: null
        width: 8
        depth: 2
        learning_rate: 0.001
        vision:
          _target_: skillstack.Vision
          channels: 16
          size: 32
          shift: 0.05
        prior_samples: 256
        contrast_weight: 5.0
        scale: 1.0
        batch_size: 256
        recent_rows: 20000
        updates_per_step: 0.05
        relabel_fraction: 0.5
        spread: true
follow_steps:
- levels.skill.learner.learning_rate.steps
- levels.skill.objectives.diayn.learning_rate.steps
