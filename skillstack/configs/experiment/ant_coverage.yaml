# @package _global_
# METRA's Ant benchmark, on PPO: method=metra, dads, diayn, lsd, csd or csf.
defaults:
  - /level@levels.skill: base
  - /command@levels.skill.command: sphere
  - /learner@levels.skill.learner: ppo_skills
  - /method: metra
  - _self_

steps: 10000000
env:
  id: skillstack/MetraAnt-v0
  num_envs: 256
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
    action_scale: 0.6  # at full strength, the Ant flips before it learns to walk
    learner:
      initial_std: 0.35
      rollout_size: 8192
      minibatch_size: 1024
      learning_rate: {start: 1.0e-3, end: 5.0e-5, steps: '${steps}'}
