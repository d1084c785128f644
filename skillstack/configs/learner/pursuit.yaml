_target_: skillstack.Pursuit
_partial_: true

position: position  # the group that should come to equal the command
speed: 0.8          # m/s
