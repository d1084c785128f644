# @package _global_
defaults:
  - /objective@levels.skill.objectives.dads: dads
  - _self_

levels:
  skill:
    objectives:
      dads:
        features: ${oc.select:features,[body,position]}  # by default all, as for the others
        std: 3.0
        learning_rate: {start: 1.0e-3, end: 5.0e-5, steps: '${steps}'}
        updates_per_step: 0.002
        recent_rows: 8192
