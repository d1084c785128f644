_target_: skillstack.Planner
_partial_: true

reward: null             # a given reward; default: learn the reward of the level's objectives
observations: null       # the groups that the reward reads; default: all, or the skills' encoder's outputs
dynamics: null           # a model of its own: +dynamics@levels.NAME.learner.dynamics=learned; default: DADS's
costs: null              # by name, functions of (observation, next observation, skill) to subtract
failure_cost: 10.0       # for a termination without success, if the model predicts those
random_fraction: 0.3     # (schedule) the share of random skills while exploring
search:
  _target_: skillstack.MPPI
  horizon: 3             # skills, each held for the control interval of the level below
  samples: 128
  elites: 12
  iterations: 3
  temperature: 5.0       # higher is greedier
  min_std: 0.05
  max_std: 1.0

# The learned reward.
width: 64
learning_rate: 1.0e-3    # (schedule)
encoder_rate_factor: 1.0 # on that rate, for the skills' encoder if it is the planner's
batch_size: 256
updates_per_step: 0.004  # for each environment step
