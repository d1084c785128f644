_target_: skillstack.GradNorm
_partial_: true

asymmetry: 0.5       # how much more gradient a task gets for lagging; use 0 for an actor
learning_rate: 0.01  # (schedule) of the tasks' weights
