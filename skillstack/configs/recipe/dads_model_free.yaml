# @package _global_
# DADS under SAC or PPO. With the recipe `dads`, their skills are too slow for a large maze.
defaults:
  - /level@levels.skill: base
  - /command@levels.skill.command: sphere
  - /learner@levels.skill.learner: sac_skills
  - /objective@levels.skill.objectives.dads: dads
  - _self_

stack: [skill]
levels:
  skill:
    termination_probability: 0.02
    learner:
      hide: [position, goal]  # so that a skill is the same everywhere
    objectives:
      dads:
        scale: 0.12
        relabel_fraction: 0.25
