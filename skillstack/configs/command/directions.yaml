# A sphere, and the zero vector for standing still.
defaults:
  - sphere
  - _self_

standing: 0.1
