_target_: skillstack.ActionSize
_partial_: true

weight: 0.1  # (schedule)
