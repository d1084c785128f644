_target_: skillstack.SpatialSmoothness
_partial_: true

weight: 0.1        # (schedule)
noise: 0.1         # in standard deviations of each observation dimension
sensitivity: null  # factors on it, for a group or for each dimension: {body: [1, 1, 5], goal: 0}
