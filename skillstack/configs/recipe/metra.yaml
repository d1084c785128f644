# @package _global_
# Skills on a circle, discovered by METRA from the whole observation.
defaults:
  - /level@levels.skill: base
  - /command@levels.skill.command: sphere
  - /learner@levels.skill.learner: ppo_skills
  - /objective@levels.skill.objectives.metra: metra
  - _self_

stack: [skill]
levels:
  skill:
    termination_probability: 0.02
