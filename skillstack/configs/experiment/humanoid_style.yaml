# @package _global_
# AMP on PPO: a humanoid turns and walks at the commanded velocity, in the style of `motions`.
defaults:
  - /recipe: amp
  - /command@levels.style.command: velocities
  - /objective@levels.style.objectives.steer: steer
  - _self_
  - override /learner@levels.style.learner: ppo_humanoid

steps: 4400000
env:
  id: skillstack/Humanoid-v0
  num_envs: 256
  kwargs:
    robot: ${robot}
    randomize: {mass: 1, friction: 1, gains: 1, delay: 0, push: [0.3, 0.7]}
levels:
  style:
    termination_probability: 0.008
    command:
      standing: 0.15
    learner:
      observations: [body, velocity, turn, heading]
      learning_rate: {start: 3.5e-4, end: 3.0e-5, steps: '${steps}'}
    objectives:
      amp:
        updates_per_step: 0.0007
      steer:
        scale: 0.35

robot: skillstack/humanoid
