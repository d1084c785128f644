# @package _global_
# ASE: a humanoid discovers skills that differ from each other, and that all look like `motions`.
defaults:
  - /level@levels.skill: base
  - /command@levels.skill.command: sphere
  - /learner@levels.skill.learner: ppo_humanoid
  - /objective@levels.skill.objectives.amp: amp
  - /objective@levels.skill.objectives.ase: ase
  - _self_

steps: 2500000
env:
  id: skillstack/Humanoid-v0
  num_envs: 256
  kwargs:
    robot: ${robot}
    randomize: false
stack: [skill]
levels:
  skill:
    discount: 0.97
    termination_probability: 0.015
    replay_capacity: 20000
    command:
      size: 2
    learner:
      observations: [body, velocity, turn]
      learning_rate: {start: 3.5e-4, end: 3.0e-5, steps: '${steps}'}
    objectives:
      amp:
        motions: ${motions}
        joint_map: ${joint_map}
        updates_per_step: 0.0007
      ase:
        scale: 0.6

robot: skillstack/humanoid
motions: skillstack/walk
joint_map: null
