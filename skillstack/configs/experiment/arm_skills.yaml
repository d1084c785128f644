# @package _global_
# An arm learns to bring an object to a commanded place, and to let go: robot=FILE.
defaults:
  - /level@levels.skill: base
  - /command@levels.skill.command: placement
  - /learner@levels.skill.learner: sac_skills
  - /objective@levels.skill.objectives.place: place
  - _self_

steps: 200000
stack: [skill]
env:
  id: skillstack/Arm-v0
  num_envs: 64
  kwargs:
    robot: ${robot}
    scene: ${scene}
    raised: 0.3
evaluation:
  count: 3
  episodes: 64
levels:
  skill:
    discount: 0.93
    termination_probability: 0.03
    learner:
      observations: [gripper, object, position, hand]
      updates_per_step: 0.15
      noise_correlation: 0.6
      learning_rate: {start: 2.0e-3, end: 1.0e-4, steps: '${steps}'}

robot: skillstack/arm
scene: null
