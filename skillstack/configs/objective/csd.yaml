_target_: skillstack.CSD
_partial_: true

# The representation and the model of moves.
observations: null       # the groups that it reads; default: all but images
width: 128
depth: 2
learning_rate: 1.0e-3    # (schedule)
batch_size: 256
recent_rows: 20000       # it is fitted to so many of the newest transitions
updates_per_step: 0.008  # for each environment step
calibration_steps: 5000  # of random actions, before training. Their deviations are the state's units.
initial_dual: 3000.0     # the weight of the constraint
dual_rate_factor: 10.0   # on the learning rate, for the logarithm of that weight
slack: 1.0e-6

# The reward.
spread: true             # the remedy for collapse; false gives the paper's reward
relabel_fraction: 0.5    # the share of sampled windows that is learned under a new skill (not PPO)
scale: 1.0               # (schedule)
