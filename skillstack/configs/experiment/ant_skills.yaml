# @package _global_
# DADS on SVG on the Ant.
defaults:
  - /recipe: dads
  - _self_

steps: 40000
env:
  id: skillstack/Ant-v0
  kwargs:
    terminate_on_flip: true  # or its replay would fill with steps on its back
