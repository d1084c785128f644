_target_: skillstack.DecoderLoss
_partial_: true

weight: 1.0  # (schedule)
width: 128
