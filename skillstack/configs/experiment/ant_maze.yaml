# @package _global_
# SAC finds its way through a maze, from a sparse reward, over the frozen skills of maze_skills.
defaults:
  - /level@levels.task: base
  - /learner@levels.task.learner: sac
  - /objective@levels.task.objectives.task: task
  - /level@levels.skill: base
  - _self_

steps: 1000000
env:
  id: gymnasium_robotics:AntMaze_UMaze-v5
  num_envs: 32
  position: achieved_goal
  groups:
    goal: desired_goal
    body: observation[0:27]  # the rest is contact forces
evaluation:
  episodes: 50
stack: [task, skill]
levels:
  task:
    learner:
      observations: [position, goal]
  skill:
    load: runs/maze_skills
    control_interval: 10
