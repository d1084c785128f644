run_dir: tests/stored/format_2/three_levels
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
stack:
- task
- goal
- skill
levels:
  task:
    load: null
    frozen: null
    explore: null
    command: null
    discount: 0.95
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
      observations:
      - position
      - goal
      hide: []
      privileged: []
      width: 8
      depth: 2
      warmup_steps: 20
      updates_per_step: 0.05
      batch_size: 128
      learning_rate: 0.002
      max_gradient_norm: 100.0
      target_rate: 0.02
      initial_temperature: 0.02
      target_entropy: null
      regularizers: null
    objectives:
      task:
        _target_: skillstack.Task
        _partial_: true
        scale: 1.0
  goal:
    load: null
    frozen: null
    explore: null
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
    control_interval: 5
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
      hide:
      - goal
      privileged: []
      width: 8
      depth: 2
      warmup_steps: 20
      updates_per_step: 0.05
      batch_size: 128
      learning_rate: 0.002
      max_gradient_norm: 100.0
      target_rate: 0.02
      initial_temperature: 0.02
      target_entropy: null
      regularizers: null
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
    frozen: null
    explore: null
    command:
      _target_: skillstack.Sphere
      size: 2
    discount: 0.95
    action_scale: 1.0
    control_interval: 3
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
      hide:
      - position
      - goal
      privileged: []
      width: 8
      depth: 2
      warmup_steps: 20
      updates_per_step: 0.05
      batch_size: 128
      learning_rate: 0.002
      max_gradient_norm: 100.0
      target_rate: 0.02
      initial_temperature: 0.02
      target_entropy: null
      regularizers: null
    objectives:
      dads:
        _target_: skillstack.DADS
        _partial_: true
        features: null
        context: []
        encoder: null
        components: 1
        width: 64
        std: 1.0
        learn_std: false
        learning_rate: 0.0003
        batch_size: 512
        recent_rows: 5000
        updates_per_step: 0.016
        importance_clip: null
        orthogonal_weight: 0.0
        l2_weight: 0.0
        spectral_weight: 0.0
        prior_samples: 32
        spread: true
        relabel_fraction: 0.25
        warmup_steps: 0
        normalize: true
        offset: 0.5
        scale: 0.12
        scale_with_std: false
        clip_min: -10.0
        clip_max: 10.0
