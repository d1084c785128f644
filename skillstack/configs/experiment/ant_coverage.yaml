# @package _global_
# METRA's Ant benchmark, on PPO: method=metra, dads, diayn, lsd, csd or csf.
defaults:
  - /level@levels.skill: base
  - /command@levels.skill.command: sphere
  - /learner@levels.skill.learner: ppo_skills
  - /method: metra
  - _self_

steps: 2000000
env:
  id: skillstack/MetraAnt-v0
  num_envs: 128
evaluation:
  episodes: 48
  max_steps: 200
stack: [skill]
levels:
  skill:
    discount: 0.97
    termination_probability: 0.01
    replay_capacity: 20000
