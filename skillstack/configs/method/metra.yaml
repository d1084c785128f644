# @package _global_
defaults:
  - /objective@levels.skill.objectives.metra: metra
  - _self_

levels:
  skill:
    objectives:
      metra:
        observations: ${oc.select:features,null}
        learning_rate: {start: 1.0e-3, end: 5.0e-5, steps: '${steps}'}
        updates_per_step: 0.002
        recent_rows: 8192
        slow_start_steps: 40000
