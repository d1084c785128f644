# @package _global_
# PPO reaches goals with a humanoid's frozen skills. The robot comes from their run.
defaults:
  - /recipe: over_skills
  - _self_
  - override /learner@levels.task.learner: ppo

steps: 400000
env:
  id: skillstack/Humanoid-v0
  num_envs: 128
  kwargs:
    robot: ${levels.skill.load}
    goal_radius: 5.0
    seconds: 20.0
    randomize: false
levels:
  task:
    learner:
      observations: [goal_direction, velocity, turn]
      rollout_size: 1024
      gae_lambda: 0.9
  skill:
    load: runs/humanoid_skills
    control_interval: 8
