_target_: skillstack.RoutePlanner
_partial_: true

position: position     # the group that says where the body is
goal: goal             # and the one that says where it should go
dynamics: null         # a model to steer by: +dynamics@levels.NAME.learner.dynamics=learned;
                       # default: the level below takes goals, or has DADS's model or METRA's φ
warmup_decisions: 400  # of random commands, which measure how far one decision moves
cell_decisions: 2.5    # the side of a cell, in such moves. Passages and walls must be wider.
patience: 6            # decisions without progress, after which an edge has failed
