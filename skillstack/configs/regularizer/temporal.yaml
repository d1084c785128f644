_target_: skillstack.TemporalSmoothness
_partial_: true

weight: 0.1  # (schedule)
