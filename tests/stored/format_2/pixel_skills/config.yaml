run_dir: tests/stored/format_2/pixel_skills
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
  id: skillstack/PointPixels-v0
  kwargs: {}
  num_envs: 2
  position: null
  groups: {}
  tasks: {}
  action_repeat: 1
  frames: 2
  vectorization_mode: auto
evaluation:
  count: 0
  episodes: 32
  max_steps: null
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
    discount: 0.9
    action_scale: 1.0
    control_interval: null
    termination_probability: 0.02
    replay_capacity: 300000
    learner:
      vision:
        _target_: skillstack.Vision
        channels: 2
        size: 32
        shift: 0.05
      _target_: skillstack.SAC
      _partial_: true
      observations:
      - image
      hide: []
      privileged: []
      width: 8
      depth: 2
      warmup_steps: 20
      updates_per_step: 0.015
      batch_size: 128
      learning_rate: 0.001
      max_gradient_norm: 100.0
      target_rate: 0.02
      initial_temperature: 0.05
      target_entropy: null
      regularizers: null
    objectives:
      metra:
        vision:
          _target_: skillstack.Vision
          channels: 2
          size: 32
          shift: 0.05
        _target_: skillstack.METRA
        _partial_: true
        observations:
        - image
        width: 8
        depth: 2
        learning_rate: 0.001
        batch_size: 128
        recent_rows: 60000
        updates_per_step: 0.05
        initial_dual: 30.0
        dual_rate_factor: 10.0
        slack: 0.001
        spread: true
        relabel_fraction: 0.5
        scale: 0.3
