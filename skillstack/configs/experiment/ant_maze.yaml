# @package _global_
# SAC finds its way through a maze, from a sparse reward, over the frozen skills of maze_skills.
defaults:
  - /recipe: over_skills
  - _self_

steps: 480000
env:
  id: gymnasium_robotics:AntMaze_UMaze-v5
  num_envs: 32
  position: achieved_goal
  groups:
    goal: desired_goal
    body: observation[0:27]  # the rest is contact forces
evaluation:
  count: 0
levels:
  task:
    discount: 0.997
    learner:
      observations: [position, goal]
      warmup_steps: 45000
      updates_per_step: 0.07
      batch_size: 256
      learning_rate: {start: 1.0e-3, end: 2.0e-4, steps: 480000}
      initial_temperature: 0.01
      target_entropy: 0.0  # wide, or it never finds the way round the wall
    objectives:
      task:
        scale: 0.2
  skill:
    load: runs/maze_skills
    control_interval: 15
