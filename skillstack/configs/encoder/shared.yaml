# For multi-task SAC.
_target_: skillstack.SharedEncoder
_partial_: true

size: 64
width: 256
target_rate: 0.05  # of its copy in the target critics
