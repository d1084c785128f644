format: 3
run_dir: tests/stored/format_3/imagined_starts
seed: 0
steps: 80
data: tests/stored/format_3/slow_novelty
offline_steps: 50
pretrained: tests/stored/format_3/slow_novelty
device: auto
threads: null
trust: false
logger: tensorboard
checkpoint_seconds: 60
stack:
- task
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
  episodes: 10
  max_steps: null
  cell_size: 1.0
  score: null
levels:
  task:
    load: null
    load_objectives: true
    load_model: tests/stored/format_3/slow_novelty
    transfer: false
    command: null
    discount: 0.975
    action_scale: 1.0
    replay_capacity: 300000
    data_focus: 0.5
    frozen: null
    explore: null
    control_interval: null
    termination_probability: 0.0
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
      model_horizon: 4
      model_learning_rate: 0.001
      model_weight_decay: 0.1
      width: 8
      horizon: 4
      imagined_starts: 0.5
      model_noise: false
      return_lambda: 0.9
      batch_size: 128
      learning_rate:
        start: 0.0015
        end: 0.0003
        steps: 130
      max_gradient_norm: 1.0
      target_rate: 0.05
      initial_temperature: 0.02
      entropy_per_dimension: -0.3
      warmup_steps: 20
      updates_per_step: 0.25
    objectives:
      task:
        _target_: skillstack.Task
        _partial_: true
        scale: 1.0
      doubt:
        _target_: skillstack.Disagreement
        _partial_: true
        scale: -0.1
        observations: null
        width: 8
        learning_rate: 0.001
        batch_size: 256
        updates_per_step: 0.1
        members: 4
follow_steps:
- levels.task.learner.learning_rate.steps
