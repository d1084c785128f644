# @package _global_
# DADS and AMP on one level: skills that differ in where they take the body, all in one style.
defaults:
  - /recipe: styled_skills
  - /objective@levels.skill.objectives.dads: dads
  - _self_
  - override /command@levels.skill.command: box

steps: 900000
env:
  id: skillstack/Walker-v0
  num_envs: 128
levels:
  skill:
    command:
      size: 1
    learner:
      hide: [position, goal]
    objectives:
      dads:
        std: 1.0
        scale: 0.01
        updates_per_step: 0.001
        recent_rows: 8192
