# @package _global_
# A route planner maps one of OGBench's mazes, over the frozen skills of ogbench_skills.
defaults:
  - /recipe: over_skills
  - _self_
  - override /learner@levels.task.learner: routes

steps: 190000
env:
  id: ogbench:antmaze-giant-v0
  num_envs: 8
  position: [0, 1]
  groups:
    goal: info.goal[0:2]
evaluation:
  count: 0
levels:
  task:
    replay_capacity: 10000  # the graph keeps what it needs
  skill:
    load: runs/ogbench_skills
    control_interval: 3
