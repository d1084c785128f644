# @package _global_
# A route planner maps a maze with a robot's frozen skills: maze=FILE.txt. The robot comes from their run.
defaults:
  - /level@levels.task: base
  - /learner@levels.task.learner: routes
  - /objective@levels.task.objectives.task: task
  - /level@levels.skill: base
  - _self_

steps: 200000
env:
  id: skillstack/Maze-v0
  num_envs: 8
  kwargs:
    robot: ${levels.skill.load}
    maze: ${maze}
    randomize: false
evaluation:
  count: 0
  episodes: 20
stack: [task, skill]
levels:
  task:
    replay_capacity: 10000  # the graph keeps what it needs
  skill:
    load: runs/robot_skills
    control_interval: 6

maze: skillstack/maze
