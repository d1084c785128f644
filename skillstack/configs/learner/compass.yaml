_target_: skillstack.Compass
_partial_: true

position: position  # the group that should come to equal the next one
goal: goal
