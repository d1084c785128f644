_target_: skillstack.LearnedDynamics
_partial_: true

observations: null       # the groups that it predicts; default: all but images
hide: [position, goal]   # of those, the ones that it does not read. With position, it can learn walls.
width: 128
depth: 2
learning_rate: 1.0e-3    # (schedule)
batch_size: 256
updates_per_step: 0.1    # (schedule) for each environment step
