# For skillstack/Walker-v0.
defaults:
  - symmetry
  - _self_

observation:
  body: {swap: [[2, 5], [3, 6], [4, 7], [10, 13], [11, 14], [12, 15]]}
action: {swap: [[0, 3], [1, 4], [2, 5]]}
