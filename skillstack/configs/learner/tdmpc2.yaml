defaults:
  - /vision@vision: default
  - _self_

_target_: skillstack.TDMPC2
_partial_: true

observations: null        # the groups that it reads; default: all
hide: []                  # less these
angles: null              # groups in radians that it reads as sines and cosines

# The model.
width: 128
latent_size: 64
simplex_size: 8
q_heads: 2
bins: 101
symlog_limit: 10.0        # rewards and values may reach e^limit - 1 in size
dropout: 0.0              # in the Q heads

# Acting.
explore_with: planner     # planner or prior: who collects data
act_with: planner         # planner or prior: who acts when not exploring
prior_trajectories: 8     # rollouts of the prior that seed the search
search:
  _target_: skillstack.MPPI
  horizon: 3
  samples: 64
  elites: 8
  iterations: 3
  temperature: 0.5        # higher is greedier
  min_std: 0.05
  max_std: 1.0

# Learning.
warmup_steps: 1000        # environment steps of random actions and no updates
normalizer_steps: null    # observations are standardised by those of so many first steps; default: all
updates_per_step: 0.25    # for each environment step, however many environments there are
batch_size: 128
window: 3                 # the steps of each training sequence
temporal_decay: 0.5       # the paper's rho
learning_rate: 1.0e-3     # (schedule)
encoder_rate_factor: 0.3
max_gradient_norm: 20.0
target_rate: 0.02
consistency_weight: 20.0
reward_weight: 0.1
value_weight: 0.1
termination_weight: 1.0
entropy_weight: 1.0e-3    # (schedule)
symmetry: null  # a body's left-right symmetry: +symmetry@levels.NAME.learner.symmetry=default
