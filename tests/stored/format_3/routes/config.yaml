format: 3
run_dir: tests/stored/format_3/routes
seed: 0
steps: 80
device: auto
threads: null
trust: false
logger: tensorboard
checkpoint_seconds: 60
stack:
- task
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
  episodes: 50
  max_steps: null
  cell_size: 1.0
  score: null
levels:
  task:
    load: null
    load_model: null
    transfer: false
    command: null
    discount: 0.99
    action_scale: 1.0
    replay_capacity: 10000
    frozen: null
    explore: null
    control_interval: null
    termination_probability: 0.0
    learner:
      _target_: skillstack.RoutePlanner
      _partial_: true
      position: position
      steer_by: null
      speed: 0.8
      follow_gradient: true
      goal: goal
      dynamics:
        _target_: skillstack.LearnedDynamics
        _partial_: true
        observations: null
        hide:
        - position
        - goal
        width: 8
        depth: 2
        learning_rate: 0.001
        batch_size: 256
        updates_per_step: 0.05
      warmup_decisions: 4
      cell_decisions: 2.5
      patience: 6
    objectives:
      task:
        _target_: skillstack.Task
        _partial_: true
        scale: 1.0
  skill:
    load: tests/stored/format_1/point_skills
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
    control_interval: 1
    termination_probability: 0.0
    learner:
      vision:
        _target_: skillstack.Vision
        channels: 16
        size: 32
        shift: 0.05
      _target_: skillstack.TDMPC2
      _partial_: true
      observations: null
      hide:
      - position
      - goal
      width: 8
      latent_size: 8
      simplex_size: 8
      q_heads: 2
      bins: 25
      symlog_limit: 2.5
      dropout: 0.0
      explore_with: prior
      act_with: prior
      prior_trajectories: 8
      search:
        _target_: skillstack.MPPI
        horizon: 2
        samples: 24
        elites: 8
        iterations: 2
        temperature: 0.5
        min_std: 0.05
        max_std: 0.5
      warmup_steps: 20
      updates_per_step: 0.0625
      batch_size: 256
      window: 1
      temporal_decay: 0.5
      learning_rate: 0.003
      encoder_rate_factor: 1.0
      max_gradient_norm: 20.0
      target_rate: 0.1
      consistency_weight: 20.0
      reward_weight: 0.3
      value_weight: 1.0
      termination_weight: 1.0
      entropy_weight: 0.005
      angles: null
      normalizer_steps: null
      symmetry: null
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
        heading: null
        spread_about_zero: false
follow_steps: []
