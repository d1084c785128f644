run_dir: tests/stored/format_2/scene_goals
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
  id: skillstack/Robot-v0
  kwargs:
    robot: tests/stored/format_2/scene
    goal_radius: 5.0
    seconds: 20.0
    randomize: false
    costs:
      tilt: 1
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
stack:
- task
- skill
levels:
  task:
    load: null
    frozen: true
    explore: null
    command: null
    discount: 0.99
    action_scale: 1.0
    control_interval: null
    termination_probability: 0.0
    replay_capacity: 300000
    learner:
      _target_: skillstack.Planner
      _partial_: true
      reward:
        _target_: skillstack.GoalDistance
        position: position
        goal: goal
      observations:
      - position
      - goal
      dynamics: null
      costs: null
      failure_cost: 10.0
      random_fraction: 0.3
      search:
        _target_: skillstack.MPPI
        horizon: 3
        samples: 128
        elites: 12
        iterations: 3
        temperature: 5.0
        min_std: 0.05
        max_std: 1.0
      width: 64
      learning_rate: 0.001
      encoder_rate_factor: 1.0
      batch_size: 256
      updates_per_step: 0.004
    objectives:
      task:
        _target_: skillstack.Task
        _partial_: true
        scale: 1.0
  skill:
    load: tests/stored/format_2/scene
    frozen: null
    explore: null
    command:
      _target_: skillstack.Sphere
      size: 2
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
      _target_: skillstack.MirroredSAC
      _partial_: true
      observations:
      - body
      hide: []
      privileged:
      - velocity
      - ground
      width: 8
      depth: 2
      warmup_steps: 20
      updates_per_step: 0.03125
      batch_size: 256
      learning_rate:
        start: 0.002
        end: 0.0002
        steps: 80
      max_gradient_norm: 100.0
      target_rate: 0.05
      initial_temperature: 0.02
      target_entropy: null
      regularizers: null
    objectives:
      dads:
        _target_: skillstack.DADS
        _partial_: true
        features: null
        context: []
        heading: heading
        encoder: null
        components: 1
        width: 8
        std: 3.0
        learn_std: false
        learning_rate: 0.0001
        batch_size: 512
        recent_rows: 20000
        updates_per_step: 0.004
        importance_clip: null
        orthogonal_weight: 0.0
        l2_weight: 1.0
        spectral_weight: 0.0
        prior_samples: 32
        spread: true
        spread_about_zero: true
        relabel_fraction: 0.5
        warmup_steps: 0
        normalize: true
        offset: 2.0
        scale: 1.0
        scale_with_std: false
        clip_min: -10.0
        clip_max: 4.0
      gait:
        _target_: skillstack.Task
        _partial_: true
        scale:
          start: 0.3
          end: 0.8
          steps: 80
