format: 3
run_dir: ant_skills
seed: 0
steps: 40000
data: null
offline_steps: null
pretrained: null
device: cpu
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
  id: skillstack/UprightAnt-v0
  kwargs: {}
  num_envs: 16
  position: null
  groups: {}
  tasks: {}
  reward: null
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
  skill:
    load: null
    load_objectives: true
    load_model: null
    transfer: false
    command:
      _target_: skillstack.Sphere
      size: 2
      standing: 0.1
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
      hide:
      - position
      - goal
      symmetry: null
      privileged: []
      angles: null
      noise_scale:
        start: 1.0
        end: 0.0
        steps: 40000
        power: 0.5
      noise_correlation: 0.0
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
      model_width: 256
      model_batch_size: 256
      model_learning_rate: 0.002
      model_weight_decay: 0.3
      width: 128
      horizon: 6
      model_noise: true
      return_lambda: 0.9
      batch_size: 96
      learning_rate:
        start: 0.002
        end: 0.0001
        steps: 40000
      max_gradient_norm: 1.0
      target_rate: 0.05
      initial_temperature: 0.02
      entropy_per_dimension:
        start: -0.3
        end: -1.25
        steps: 40000
      warmup_steps: 500
      updates_per_step:
        start: 1.0
        end: 0.15
        steps: 40000
        power: 5
    objectives:
      dads:
        _target_: skillstack.DADS
        _partial_: true
        heading: null
        components: 1
        width: 64
        depth: 0
        std:
          start: 3.0
          end: 1.0
          steps: 40000
        learn_std: false
        features: null
        values: []
        context: []
        encoder: null
        batch_size: 512
        recent_rows: 8000
        updates_per_step:
          start: 0.016
          end: 0.002
          steps: 100000
        relabel_fraction: 0.75
        learning_rate:
          start: 0.0001
          end: 0.001
          steps: 40000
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
follow_steps:
- levels.skill.learner.noise_scale.steps
- levels.skill.learner.learning_rate.steps
- levels.skill.learner.entropy_per_dimension.steps
- levels.skill.learner.updates_per_step.steps
- levels.skill.objectives.dads.std.steps
- levels.skill.objectives.dads.learning_rate.steps
