# @package _global_
# METRA on PPO on the Ant. Every part reads the whole observation.
defaults:
  - /level@levels.skill: base
  - /command@levels.skill.command: sphere
  - /learner@levels.skill.learner: ppo_skills
  - /objective@levels.skill.objectives.metra: metra
  - _self_

steps: 1000000
env:
  id: skillstack/Ant-v0
  num_envs: 128
stack: [skill]
levels:
  skill:
    discount: 0.97
    termination_probability: 0.01
    replay_capacity: 20000
    objectives:
      metra:
        updates_per_step: 0.002
        recent_rows: 8192
