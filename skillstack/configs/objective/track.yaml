_target_: skillstack.Track
_partial_: true

features: [velocity]  # the groups that the command is a value of
tolerance: 0.5        # (schedule) the error at which the reward has fallen to 1/e
scale: 1.0            # (schedule) its weight among the level's objectives
