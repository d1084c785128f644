# @package _global_
# DADS on SVG in any environment. env.position names the dimensions that skills should vary.
defaults:
  - /recipe: dads
  - _self_

steps: 40000
env:
  action_repeat: auto
