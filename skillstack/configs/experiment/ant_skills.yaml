# @package _global_
# DADS on SVG on the Ant.
defaults:
  - /recipe: dads
  - _self_
  - override /learner@levels.skill.learner: svg_ant

steps: 40000
env:
  id: skillstack/Ant-v0
levels:
  skill:
    discount: 0.975
    # Each change of skill costs speed, which would make the skill model predict too little.
    termination_probability: 0.01
    learner:
      learning_rate: {start: 2.0e-3, end: 1.0e-4, steps: '${steps}'}  # so that the gaits settle
    objectives:
      dads:
        std: 6.0     # a narrow model punishes the swaying of a gait, and teaches standing still
        relabel_fraction: 0.75
        learning_rate: {start: 1.0e-4, end: 1.0e-3, steps: '${steps}'}  # slow, until all skills move
        recent_rows: 8000
        offset: 0.0  # this body cannot fall, so staying alive need not pay
