_target_: skillstack.TransitionLoss
_partial_: true

weight: 1.0  # (schedule)
width: 128
