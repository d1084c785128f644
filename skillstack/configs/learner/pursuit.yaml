# A compass for a level whose commands are places.
defaults:
  - compass
  - _self_

goal: null
