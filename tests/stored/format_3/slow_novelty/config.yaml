format: 3
run_dir: tests/stored/format_3/slow_novelty
seed: 0
steps: 80
data: null
offline_steps: null
pretrained: null
device: auto
threads: null
trust: false
logger: tensorboard
checkpoint_seconds: 60
stack:
- skill
compile: null
cuda_graphs: false
mixed_precision: null
replay_on_device: false
env:
  id: skillstack/PointMass-v0
  kwargs: {}
  num_envs: 2
  position: null
  groups: {}
  tasks: {}
  reward: null
  action_repeat: 2
  frames: 3
  vectorization_mode: auto
evaluation:
  count: 0
  episodes: 32
  max_steps: null
  cell_size: 1.0
  score: null
levels:
  skill:
    load: null
    load_objectives: true
    load_model: null
    transfer: false
    command:
      _target_: skillstack.Sphere
      size: 6
      standing: 0.0
    discount: 0.97
    action_scale: 1.0
    replay_capacity: 300000
    frozen: null
    explore: null
    control_interval: null
    termination_probability: 0.01
    learner:
      _target_: skillstack.SVG
      _partial_: true
      observations: null
      hide: []
      symmetry: null
      privileged: []
      angles:
      - position
      noise_scale: 1.0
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
      heading: null
      model_width: 8
      model_batch_size: 256
      model_learning_rate:
        start: 0.002
        end: 0.0003
        steps: 80
      model_weight_decay: 0.1
      width: 8
      horizon: 6
      model_noise: true
      return_lambda: 0.9
      batch_size: 96
      learning_rate: 0.001
      max_gradient_norm: 1.0
      target_rate: 0.05
      initial_temperature: 0.02
      entropy_per_dimension: -0.3
      warmup_steps: 20
      updates_per_step: 0.06
    objectives:
      dads:
        _target_: skillstack.DADS
        _partial_: true
        heading: null
        components: 1
        width: 64
        depth: 0
        std: 3.0
        learn_std: false
        features: null
        values: null
        context: []
        encoder: null
        batch_size: 512
        recent_rows: 8000
        updates_per_step: 0.002
        relabel_fraction: 0.75
        learning_rate:
          start: 0.0001
          end: 0.001
          steps: 80
        importance_clip: null
        scale: 0.2
        prior_samples: 32
        spread: true
        spread_about_zero: true
        warmup_steps: 0
        normalize: true
        offset: 0.0
        survival_bonus: 3.0
        scale_with_std: false
        clip_min: -10.0
        clip_max: 1.0
        orthogonal_weight: 0.0
        l2_weight: 0.0
        spectral_weight: 0.0
      novelty:
        _target_: skillstack.RND
        _partial_: true
        scale: 1.0
        observations: null
        width: 8
        learning_rate: 0.001
        batch_size: 256
        updates_per_step: 0.03
        slowness: 2
follow_steps:
- levels.skill.learner.model_learning_rate.steps
- levels.skill.objectives.dads.learning_rate.steps
