# @package _global_
# DADS and AMP on one level: skills that differ in where they take the body, all in one style.
defaults:
  - /level@levels.skill: base
  - /command@levels.skill.command: box
  - /learner@levels.skill.learner: ppo_style
  - /objective@levels.skill.objectives.amp: amp
  - /objective@levels.skill.objectives.dads: dads
  - _self_

steps: 900000
env:
  id: skillstack/Walker-v0
  num_envs: 128
stack: [skill]
levels:
  skill:
    discount: 0.97
    termination_probability: 0.01
    replay_capacity: 20000
    command:
      size: 1
    learner:
      hide: [position, goal]
    objectives:
      amp:
        motions: ${motions}
        joint_map: ${joint_map}
      dads:
        std: 1.0
        scale: 0.01
        updates_per_step: 0.001
        recent_rows: 8192

motions: skillstack/walk
joint_map: null
