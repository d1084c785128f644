_target_: skillstack.MirrorSymmetry
_partial_: true

# A map is {swap: [[0, 3], [1, 4]], negate: [2]}: dimensions that change places, and that change sign.
# Or it is {matrix: [[0, 1], [1, 0]]}: the rows of M, where the mirror image of x is Mx.
observation: ???  # a map for each group that a mirror changes
action: ???       # negated about the middle of their range
command: null
weight: 1.0       # (schedule)
