# What `migrations.py` knows of earlier releases. Add to this file, and never change a value in it.

# The value that a stored config means by leaving a key out. A key that the first release had is at
# that release's default. A later key is at the value that keeps the behaviour from before it.
absent_keys:
  run: {logger: tensorboard, data: null, offline_steps: null, pretrained: null}
  evaluation: {cell_size: 1.0, score: null}
  level: {data_focus: 0.0,
    load: null, load_objectives: true, load_model: null, frozen: null, transfer: false, explore: null, command: null,
    discount: 0.99, action_scale: 1.0, control_interval: null, termination_probability: 0.0,
    replay_capacity: 300000}
  skillstack.AMP: {motions: skillstack/walk, joint_map: null, mirror: true, features: [body],
    window: 2, width: 128, depth: 2, learning_rate: 0.0003, batch_size: 256, recent_rows: 8192,
    updates_per_step: 0.0015, replay_capacity: 50000, keep_probability: 0.1, gradient_penalty: 1.0,
    weight_decay: 0.0001, logit_weight_decay: 0.01, normalize: true, clip_max: 5.0, scale: 1.0,
    start_probability: 0.8, max_rejections: null, rejection_threshold: 0.1}
  skillstack.ASE: {features: [speed, turn], noise: 1.0, width: 64, depth: 2, learning_rate: 0.001,
    batch_size: 512, recent_rows: 8192, updates_per_step: 0.001, scale: 1.0, relabel_fraction: 0.0}
  skillstack.ActionSize: {weight: 0.1}
  skillstack.CSD: {observations: null, width: 128, depth: 2, learning_rate: 0.001, batch_size: 256,
    recent_rows: 20000, updates_per_step: 0.008, scale: 1.0, spread: true, relabel_fraction: 0.5,
    calibration_steps: 20000, initial_dual: 3000.0, dual_rate_factor: 10.0, slack: 0.000001}
  skillstack.CSF: {observations: null, width: 128, depth: 2, learning_rate: 0.001, batch_size: 256,
    recent_rows: 20000, updates_per_step: 0.008, scale: 1.0, spread: true, relabel_fraction: 0.5,
    vision: {_target_: skillstack.Vision}, prior_samples: 256, contrast_weight: 5.0}
  skillstack.Compass: {position: position, goal: goal, steer_by: representation, speed: 0.8,
    follow_gradient: false}
  skillstack.DADS: {features: null, context: [], encoder: null, components: 1, width: 64, std: 2.0,
    learn_std: false, learning_rate: 0.0003, batch_size: 512, recent_rows: 20000,
    updates_per_step: 0.004, importance_clip: null, orthogonal_weight: 0.0, l2_weight: 0.0,
    spectral_weight: 0.0, prior_samples: 32, spread: true, relabel_fraction: 0.5, warmup_steps: 0,
    normalize: true, offset: 0.5, scale: 1.0, scale_with_std: false, clip_min: -10.0,
    clip_max: 10.0, heading: null, spread_about_zero: false, depth: 1, values: [],
    survival_bonus: 0.0}
  skillstack.DIAYN: {observations: null, width: 128, depth: 2, learning_rate: 0.001, batch_size: 256,
    recent_rows: 20000, updates_per_step: 0.008, scale: 1.0, relabel_fraction: 0.0,
    vision: {_target_: skillstack.Vision}}
  skillstack.DecoderLoss: {weight: 1.0, width: 128}
  skillstack.DeepMimic: {weights: [0.3, 0.05, 0.3, 0.3, 0.05],
    tolerances: [0.15, 2.0, 0.3, 0.5, 0.05], scale: 1.0}
  skillstack.Goal: {features: [position], tolerance: 0.5, arrival_reward: 1.0, progress_weight: 1.0,
    relabel_fraction: 0.5, lookahead: 20}
  skillstack.GoalDistance: {position: position, goal: goal}
  skillstack.GradNorm: {asymmetry: 0.5, learning_rate: 0.01}
  skillstack.LSD: {observations: null, width: 128, depth: 2, learning_rate: 0.001, batch_size: 256,
    recent_rows: 20000, updates_per_step: 0.008, scale: 1.0, spread: true, relabel_fraction: 0.5,
    calibration_steps: 20000}
  skillstack.LearnedDynamics: {observations: null, hide: [position, goal], width: 128, depth: 2,
    learning_rate: 0.001, batch_size: 256, updates_per_step: 0.1}
  skillstack.LearnerEncoder: {context_size: 0}
  skillstack.METRA: {observations: null, width: 128, depth: 2,
    vision: {_target_: skillstack.Vision}, learning_rate: 0.001, batch_size: 256,
    recent_rows: 20000, updates_per_step: 0.008, initial_dual: 30.0, dual_rate_factor: 10.0,
    slack: 0.001, spread: true, relabel_fraction: 0.5, scale: 1.0, slow_start_steps: 0}
  skillstack.MPPI: {horizon: 3, samples: 64, elites: 8, iterations: 3, temperature: 0.5,
    min_std: 0.05, max_std: 1.0}
  skillstack.MirrorSymmetry: {command: null, weight: 1.0}
  skillstack.MultiTaskSAC: {observations: null, hide: [], vision: {_target_: skillstack.Vision},
    width: 256, depth: 2, warmup_steps: 2000, updates_per_step: 0.5, batch_size: 192,
    learning_rate: 0.001, max_gradient_norm: 100.0, target_rate: 0.02, actor_interval: 2,
    target_interval: 2, initial_temperature: 0.1, target_entropy: null,
    divergence_limit: 100000000.0, encoder: null, task_encoder: null, critic_gradients: null,
    actor_gradients: null, auxiliary: null, regularizers: null, shared_temperature: false,
    symmetry: null}
  skillstack.PPO: &ppo {observations: null, hide: [], privileged: [],
    vision: {_target_: skillstack.Vision}, width: 64, depth: 2, initial_std: 0.7,
    rollout_size: 2048, epochs: 8, minibatch_size: null, minibatches: null, gae_lambda: 0.95,
    clip: 0.2, value_clip: null, entropy_weight: 0.0, bounds_weight: 0.01, max_gradient_norm: 0.5,
    learning_rate: 0.001, target_kl: null, min_learning_rate: 1.0e-05, max_learning_rate: 0.01,
    regularizers: null, focus: null, normalize_advantages: minibatch, adapt_rate: rollout,
    critic_rate_factor: 1.0, symmetry: null}
  skillstack.Planner: {reward: null, observations: null, search: {_target_: skillstack.MPPI,
    horizon: 3, samples: 128, elites: 12, iterations: 3, temperature: 5.0, min_std: 0.05,
    max_std: 1.0}, random_fraction: 0.3, width: 64, learning_rate: 0.001, encoder_rate_factor: 1.0,
    batch_size: 256, updates_per_step: 0.004, dynamics: null, costs: null, failure_cost: 10.0}
  skillstack.PlannerEncoder: &planner_encoder {observations: null, state_size: 2, context_size: 4, width: 64,
    vision: {_target_: skillstack.Vision}}
  skillstack.RecurrentPPO: {<<: *ppo, cell: gru, memory_size: 32, sequence_length: 16}
  skillstack.RewardLoss: {weight: 1.0, width: 128}
  skillstack.RoutePlanner: {position: position, goal: goal, dynamics: null, warmup_decisions: 400,
    cell_decisions: 2.5, patience: 6, steer_by: null, speed: 0.8, follow_gradient: false}
  skillstack.SAC: {observations: null, hide: [], privileged: [],
    vision: {_target_: skillstack.Vision}, width: 128, depth: 2, warmup_steps: 200,
    updates_per_step: 0.75, batch_size: 128, learning_rate: 0.002, max_gradient_norm: 100.0,
    target_rate: 0.02, initial_temperature: 0.2, target_entropy: null, regularizers: null,
    symmetry: null, noise_correlation: 0.0, max_std: null, entropy_per_dimension: -1.0}
  skillstack.SVG: {observations: null, hide: [], privileged: [], heading: null, angles: null, model_width: 256,
    model_batch_size: 256, model_learning_rate: 0.002, model_weight_decay: 0.3, width: 128,
    model_noise: true, model_horizon: 1, imagined_starts: 0.0,
    horizon: 6, return_lambda: 0.9, batch_size: 96, learning_rate: 0.002, max_gradient_norm: 1.0,
    target_rate: 0.05, initial_temperature: 0.02, entropy_per_dimension: -0.3, warmup_steps: 500,
    updates_per_step: 0.25, noise_scale: 1.0, noise_correlation: 0.0, explore_with: prior,
    act_with: prior, search: {_target_: skillstack.MPPI, horizon: 2, samples: 32, elites: 8, iterations: 2,
    temperature: 20.0, min_std: 0.05, max_std: 0.3}, symmetry: null}
  skillstack.SharedEncoder: {size: 64, width: 256, target_rate: 0.05}
  skillstack.SlowPlannerEncoder: *planner_encoder
  skillstack.SpatialSmoothness: {weight: 0.1, noise: 0.1, sensitivity: null}
  skillstack.Sphere: {standing: 0.0}
  skillstack.Steer: {tolerance: 0.5, facing_weight: 0.5, scale: 1.0}
  skillstack.Symmetry: {observation: null, action: null, command: null}
  skillstack.TDMPC2: {observations: null, hide: [], angles: null,
    vision: {_target_: skillstack.Vision}, width: 128, latent_size: 64, simplex_size: 8, q_heads: 2,
    bins: 101, symlog_limit: 10.0, dropout: 0.0, search: {_target_: skillstack.MPPI, horizon: 3,
    samples: 64, elites: 8, iterations: 3, temperature: 0.5, min_std: 0.05, max_std: 1.0},
    prior_trajectories: 8, explore_with: planner, act_with: planner, warmup_steps: 1000,
    normalizer_steps: null, updates_per_step: 0.25, batch_size: 128, window: 3, temporal_decay: 0.5,
    learning_rate: 0.001, encoder_rate_factor: 0.3, max_gradient_norm: 20.0, target_rate: 0.02,
    consistency_weight: 20.0, reward_weight: 0.1, value_weight: 0.1, termination_weight: 1.0,
    entropy_weight: 0.001, symmetry: null, center_rewards: false}
  skillstack.Task: {scale: 1.0}
  skillstack.TaskEncoder: {size: 8, trained_by: [critic]}
  skillstack.TemporalSmoothness: {weight: 0.1}
  skillstack.Follow: {speed_tolerance: 0.5, yaw_tolerance: 0.9, relabel_fraction: 0.3, scale: 1.0,
    stepping: 0.0, resting: 1.0}
  skillstack.Place: {relabel_fraction: 0.6, lookahead: 15, scale: 1.0}
  skillstack.Placement: {workspace: null, letting_go: 0.25}
  skillstack.Rearranger: {tolerance: 0.4, margin: 0.1}
  skillstack.RND: {observations: null, width: 128, learning_rate: 0.001, batch_size: 256,
    updates_per_step: 0.03, scale: 1.0, slowness: 0.0}
  skillstack.Disagreement: {observations: null, width: 128, learning_rate: 0.001, batch_size: 256,
    updates_per_step: 0.03, scale: 1.0, members: 4}
  skillstack.Joystick: {limits: null, standing: 0.1}
  skillstack.Track: {features: [velocity], tolerance: 0.5, scale: 1.0}
  skillstack.TransitionLoss: {weight: 1.0, width: 128}
  skillstack.Velocities: {max_speed: 1.6, min_speed: 0.3, standing: 0.1}
  skillstack.Vision: {channels: 16, size: 32, shift: 0.05}
  skillstack.WorstGroup: {group: task, others: 0.0}

# Classes that have been merged into others: what takes the place of each one's _target_.
renamed_targets:
  skillstack.MirroredSAC: {_target_: skillstack.SAC, symmetry: {_target_: skillstack.Symmetry}}
  skillstack.SymmetricPPO: {_target_: skillstack.PPO, symmetry: {_target_: skillstack.Symmetry}}
  skillstack.Pursuit: {_target_: skillstack.Compass, goal: null, steer_by: velocity}
