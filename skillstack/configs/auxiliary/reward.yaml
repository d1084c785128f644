_target_: skillstack.RewardLoss
_partial_: true

weight: 1.0  # (schedule)
width: 128
