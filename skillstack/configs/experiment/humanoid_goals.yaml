# @package _global_
# PPO reaches goals with a humanoid's frozen skills. The robot comes from their run.
defaults:
  - /level@levels.task: base
  - /learner@levels.task.learner: ppo
  - /objective@levels.task.objectives.task: task
  - /level@levels.skill: base
  - _self_

steps: 400000
env:
  id: skillstack/Humanoid-v0
  num_envs: 128
  kwargs:
    robot: ${levels.skill.load}
    goal_radius: 5.0
    seconds: 20.0
    randomize: false
evaluation:
  episodes: 50
stack: [task, skill]
levels:
  task:
    learner:
      observations: [goal_direction, velocity, turn]
      rollout_size: 1024
      gae_lambda: 0.9
  skill:
    load: runs/humanoid_skills
    control_interval: 8
