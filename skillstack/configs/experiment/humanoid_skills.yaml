# @package _global_
# ASE: a humanoid discovers skills that differ from each other, and that all look like `motions`.
defaults:
  - /recipe: styled_skills
  - /objective@levels.skill.objectives.ase: ase
  - _self_
  - override /learner@levels.skill.learner: ppo_humanoid

steps: 2500000
env:
  id: skillstack/Humanoid-v0
  num_envs: 256
  kwargs:
    robot: ${robot}
    randomize: false
levels:
  skill:
    termination_probability: 0.015
    learner:
      observations: [body, velocity, turn]
      learning_rate: {start: 3.5e-4, end: 3.0e-5, steps: '${steps}'}
    objectives:
      amp:
        updates_per_step: 0.0007
      ase:
        scale: 0.6

robot: skillstack/humanoid
