_target_: skillstack.Velocities
max_speed: 1.6  # m/s
min_speed: 0.3  # of the prior's commands to move
standing: 0.1   # the share of its commands that are zero
