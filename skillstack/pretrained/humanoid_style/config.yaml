run_dir: skillstack/pretrained/humanoid_style
seed: 0
steps: 4400000
device: cpu
threads: null
compile: false
cuda_graphs: false
mixed_precision: false
replay_on_device: false
trust: false
checkpoint_seconds: 60
env:
  id: skillstack/Humanoid-v0
  kwargs:
    robot: skillstack/humanoid
    randomize:
      mass: 1
      friction: 1
      gains: 1
      delay: 0
      push:
      - 0.3
      - 0.7
  num_envs: 256
  position: null
  groups: {}
  tasks: {}
  action_repeat: 1
  frames: 3
  vectorization_mode: auto
evaluation:
  count: 4
  episodes: 32
  max_steps: null
stack:
- style
levels:
  style:
    load: null
    frozen: null
    explore: null
    command:
      _target_: skillstack.Velocities
      max_speed: 1.6
      min_speed: 0.3
      standing: 0.1
    discount: 0.97
    action_scale: 1.0
    control_interval: null
    termination_probability: 0.008
    replay_capacity: 20000
    learner:
      vision:
        _target_: skillstack.Vision
        channels: 16
        size: 32
        shift: 0.05
      _target_: skillstack.SymmetricPPO
      _partial_: true
      observations:
      - body
      - velocity
      - turn
      - heading
      hide: []
      privileged: []
      width: 128
      depth: 2
      initial_std: 0.125
      rollout_size: 4096
      epochs: 3
      minibatch_size: 512
      minibatches: null
      gae_lambda: 0.7
      normalize_advantages: minibatch
      clip: 0.2
      value_clip: null
      entropy_weight: 0.0
      bounds_weight: 0.01
      max_gradient_norm: 0.5
      learning_rate:
        start: 0.00035
        end: 3.0e-05
        steps: 4400000
      critic_rate_factor: 8.0
      target_kl: null
      adapt_rate: rollout
      min_learning_rate: 1.0e-05
      max_learning_rate: 0.01
      regularizers: null
      focus: null
    objectives:
      amp:
        _target_: skillstack.AMP
        _partial_: true
        motions:
        - cmu_02_01_walk.bvh
        - cmu_05_01_walk.bvh
        joint_map: null
        mirror: true
        features:
        - body
        window: 2
        width: 128
        depth: 2
        learning_rate: 0.0003
        batch_size: 256
        recent_rows: 8192
        updates_per_step: 0.0007
        replay_capacity: 50000
        keep_probability: 0.1
        gradient_penalty: 1.0
        weight_decay: 0.0001
        logit_weight_decay: 0.01
        normalize: true
        clip_max: 5.0
        scale: 1.0
        start_probability: 0.8
        max_rejections: null
        rejection_threshold: 0.1
      steer:
        _target_: skillstack.Steer
        _partial_: true
        tolerance: 0.5
        facing_weight: 0.5
        scale: 0.35
