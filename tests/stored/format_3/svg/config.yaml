format: 3
run_dir: tests/stored/format_3/svg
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
    replay_capacity: 300000
    frozen: null
    explore: null
    control_interval: null
    termination_probability: 0.0
    learner:
      _target_: skillstack.Planner
      _partial_: true
      reward: null
      observations: null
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
      width: 8
      learning_rate: 0.001
      encoder_rate_factor: 0.1
      batch_size: 256
      updates_per_step: 0.04
    objectives:
      task:
        _target_: skillstack.Task
        _partial_: true
        scale: 1.0
  skill:
    load: null
    load_model: null
    transfer: false
    command:
      _target_: skillstack.Sphere
      size: 2
    discount: 0.975
    action_scale: 0.7
    replay_capacity: 300000
    frozen: null
    explore: null
    control_interval: 10
    termination_probability: 0.0
    learner:
      _target_: skillstack.SVG
      _partial_: true
      observations: null
      hide: []
      symmetry: null
      angles: null
      noise_scale:
        start: 1.0
        end: 0.0
        steps: 80
        power: 0.5
      noise_correlation: 0.5
      explore_with: prior
      act_with: prior
      search:
        _target_: skillstack.MPPI
        horizon: 2
        samples: 32
        elites: 8
        iterations: 2
        temperature: 20.0
        min_std: 0.05
        max_std: 0.3
      model_width: 8
      model_batch_size: 256
      model_learning_rate: 0.002
      model_weight_decay: 0.3
      width: 8
      horizon: 6
      return_lambda: 0.9
      batch_size: 96
      learning_rate:
        start: 0.001
        end: 0.0003
        steps: 80
      max_gradient_norm: 1.0
      target_rate: 0.05
      initial_temperature: 0.02
      entropy_per_dimension:
        start: -0.3
        end: -1.25
        steps: 80
      warmup_steps: 20
      updates_per_step:
        start: 0.4
        end: 0.02
        steps: 80
        power: 4
    objectives:
      dads:
        _target_: skillstack.DADS
        _partial_: true
        heading: null
        components: 1
        width: 8
        std: 6.0
        learn_std: false
        features: null
        context: []
        encoder:
          _target_: skillstack.SlowPlannerEncoder
          _partial_: true
          observations: null
          state_size: 2
          context_size: 4
          width: 8
          vision:
            _target_: skillstack.Vision
            channels: 16
            size: 32
            shift: 0.05
        batch_size: 512
        recent_rows: 8000
        updates_per_step: 0.016
        relabel_fraction: 0.75
        learning_rate:
          start: 0.0001
          end: 0.001
          steps: 80
        importance_clip: null
        scale: 0.12
        prior_samples: 8
        spread: true
        spread_about_zero: false
        warmup_steps: 0
        normalize: true
        offset: 0.0
        scale_with_std: false
        clip_min: -10.0
        clip_max: 10.0
        orthogonal_weight: 0.0
        l2_weight: 0.0
        spectral_weight: 0.0
follow_steps:
- levels.skill.learner.noise_scale.steps
- levels.skill.learner.learning_rate.steps
- levels.skill.learner.entropy_per_dimension.steps
- levels.skill.learner.updates_per_step.steps
- levels.skill.objectives.dads.learning_rate.steps
