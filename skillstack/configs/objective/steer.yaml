_target_: skillstack.Steer
_partial_: true

tolerance: 0.5      # (schedule) the error in m/s at which the velocity's term has fallen to 1/e
facing_weight: 0.5  # the share of the reward that is for facing the way, or for standing upright
scale: 1.0          # (schedule) its weight among the level's objectives
