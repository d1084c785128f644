format: 3
run_dir: tests/stored/format_3/robot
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
  id: skillstack/Robot-v0
  kwargs:
    robot: skillstack/quadruped
    randomize: true
    survival_reward: 1.0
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
    control_interval: null
    termination_probability: 0.02
    learner:
      _target_: skillstack.SAC
      _partial_: true
      observations:
      - body
      hide: []
      symmetry:
        _target_: skillstack.Symmetry
        observation: null
        action: null
        command: null
      privileged:
      - velocity
      - ground
      vision:
        _target_: skillstack.Vision
        channels: 16
        size: 32
        shift: 0.05
      width: 8
      depth: 2
      regularizers: null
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
    objectives:
      dads:
        _target_: skillstack.DADS
        _partial_: true
        heading: heading
        components: 1
        width: 8
        std: 3.0
        learn_std: false
        features: null
        context: []
        encoder: null
        batch_size: 512
        recent_rows: 20000
        updates_per_step: 0.004
        relabel_fraction: 0.5
        learning_rate: 0.0001
        importance_clip: null
        scale: 1.0
        prior_samples: 32
        spread: true
        spread_about_zero: true
        warmup_steps: 0
        normalize: true
        offset: 2.0
        scale_with_std: false
        clip_min: -10.0
        clip_max: 4.0
        orthogonal_weight: 0.0
        l2_weight: 1.0
        spectral_weight: 0.0
      gait:
        _target_: skillstack.Task
        _partial_: true
        scale:
          start: 0.3
          end: 0.8
          steps: 80
follow_steps:
- levels.skill.learner.learning_rate.steps
- levels.skill.objectives.gait.scale.steps
