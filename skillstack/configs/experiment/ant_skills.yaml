# @package _global_
# DADS on SVG on the Ant.
defaults:
  - /recipe: dads
  - _self_

steps: 40000
env:
  id: skillstack/UprightAnt-v0  # a flip ends an episode, or replay would fill with steps on its back
