_target_: skillstack.WorstGroup
_partial_: true

group: task  # a one-hot observation group
others: 0.0  # (schedule) the weight of the other groups' transitions, against 1 for the worst's
