# @package _global_
# An arm finds out with no reward that its object can be pushed and lifted: METRA over where that
# is, and a bonus for what is hard to predict, which is contact.
defaults:
  - /recipe: metra
  - /objective@levels.skill.objectives.novelty: disagreement
  - _self_
  - override /learner@levels.skill.learner: sac_skills

steps: 200000
env:
  id: skillstack/Arm-v0
  num_envs: 64
  kwargs:
    robot: ${robot}
    scene: ${scene}
evaluation:
  cell_size: 0.04
  episodes: 64
levels:
  skill:
    discount: 0.95
    termination_probability: 0.01
    command:
      size: 3
    learner:
      hide: [body]
      updates_per_step: 0.125
      noise_correlation: 0.6
    objectives:
      metra:
        observations: [position]
        updates_per_step: 0.01
      novelty:
        observations: [gripper, object]
        width: 64
        updates_per_step: 0.02
        scale: {start: 0.3, end: 0.0, steps: '${steps}'}

robot: skillstack/arm
scene: null
