_target_: skillstack.DeepMimic
_partial_: true

# For the joint angles (rad), their velocities, and the root's orientation, velocity and height (m).
weights: [0.3, 0.05, 0.3, 0.3, 0.05]
tolerances: [0.15, 2.0, 0.3, 0.5, 0.05]  # the error at which a term has fallen to 1/e
scale: 1.0                               # (schedule) its weight among the level's objectives
