format: 3
run_dir: tests/stored/format_3/three_levels
seed: 0
steps: 80
device: auto
threads: null
trust: false
logger: tensorboard
checkpoint_seconds: 60
stack:
- task
- goal
- skill
compile: false
cuda_graphs: false
mixed_precision: false
replay_on_device: false
env:
  id: skillstack/PointGoal-v0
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
  cell_size: 1.0
  score: null
levels:
  task:
    load: null
    load_model: null
    transfer: false
    command: null
    discount: 0.95
    action_scale: 1.0
    replay_capacity: 300000
    frozen: null
    explore: null
    control_interval: null
    termination_probability: 0.0
    learner:
      _target_: skillstack.SAC
      _partial_: true
      observations:
      - position
      - goal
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
      updates_per_step: 0.05
      batch_size: 128
      learning_rate: 0.002
      max_gradient_norm: 100.0
      target_rate: 0.02
      initial_temperature: 0.02
      target_entropy: null
    objectives:
      task:
        _target_: skillstack.Task
        _partial_: true
        scale: 1.0
  goal:
    load: null
    load_model: null
    transfer: false
    command:
      _target_: skillstack.Goals
      low:
      - -3.0
      - -3.0
      high:
      - 3.0
      - 3.0
    discount: 0.95
    action_scale: 1.0
    replay_capacity: 300000
    frozen: null
    explore: null
    control_interval: 5
    termination_probability: 0.0
    learner:
      _target_: skillstack.SAC
      _partial_: true
      observations: null
      hide:
      - goal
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
      updates_per_step: 0.05
      batch_size: 128
      learning_rate: 0.002
      max_gradient_norm: 100.0
      target_rate: 0.02
      initial_temperature: 0.02
      target_entropy: null
    objectives:
      goal:
        _target_: skillstack.Goal
        _partial_: true
        features:
        - position
        tolerance: 0.25
        arrival_reward: 1.0
        progress_weight: 1.0
        relabel_fraction: 0.5
        lookahead: 20
  skill:
    load: null
    load_model: null
    transfer: false
    command:
      _target_: skillstack.Sphere
      size: 2
    discount: 0.95
    action_scale: 1.0
    replay_capacity: 300000
    frozen: null
    explore: null
    control_interval: 3
    termination_probability: 0.0
    learner:
      _target_: skillstack.SAC
      _partial_: true
      observations: null
      hide:
      - position
      - goal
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
      updates_per_step: 0.05
      batch_size: 128
      learning_rate: 0.002
      max_gradient_norm: 100.0
      target_rate: 0.02
      initial_temperature: 0.02
      target_entropy: null
    objectives:
      dads:
        _target_: skillstack.DADS
        _partial_: true
        heading: null
        components: 1
        width: 64
        std: 1.0
        learn_std: false
        features: null
        context: []
        encoder: null
        batch_size: 512
        recent_rows: 5000
        updates_per_step: 0.016
        relabel_fraction: 0.25
        learning_rate: 0.0003
        importance_clip: null
        scale: 0.12
        prior_samples: 32
        spread: true
        spread_about_zero: false
        warmup_steps: 0
        normalize: true
        offset: 0.5
        scale_with_std: false
        clip_min: -10.0
        clip_max: 10.0
        orthogonal_weight: 0.0
        l2_weight: 0.0
        spectral_weight: 0.0
follow_steps: []
