_target_: skillstack.Task
_partial_: true
scale: 1.0  # (schedule)
