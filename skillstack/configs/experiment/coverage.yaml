# @package _global_
# Methods of skill discovery on PPO, in any environment: method=metra, dads, diayn, lsd, csd or csf.
defaults:
  - /level@levels.skill: base
  - /command@levels.skill.command: sphere
  - /learner@levels.skill.learner: ppo_skills
  - /method: metra
  - _self_

steps: 1000000
env:
  num_envs: 64
evaluation:
  count: 10
  episodes: 48
  max_steps: 200
stack: [skill]
levels:
  skill:
    discount: 0.97
    termination_probability: 0.01
    replay_capacity: 20000
    learner:
      minibatch_size: 256
      learning_rate: {start: 1.0e-3, end: 5.0e-5, steps: '${steps}'}
