# @package _global_
defaults:
  - /objective@levels.skill.objectives.csd: csd
  - _self_

levels:
  skill:
    objectives:
      csd:
        observations: ${oc.select:features,null}
        learning_rate: {start: 1.0e-3, end: 5.0e-5, steps: '${steps}'}
        updates_per_step: 0.002
        recent_rows: 8192
