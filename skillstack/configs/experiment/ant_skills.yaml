# @package _global_
# DADS on SVG on the Ant.
defaults:
  - /recipe: dads
  - _self_

steps: 40000
env:
  id: skillstack/Ant-v0
