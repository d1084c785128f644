# @package _global_
# DADS on SVG in any environment. env.position names the dimensions that skills should vary.
defaults:
  - /recipe: dads
  - _self_

steps: 40000
levels:
  skill:
    objectives:
      dads:
        spread_about_zero: true  # or a lopsided body gets few skills in its slow directions
