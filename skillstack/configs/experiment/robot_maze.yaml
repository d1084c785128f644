# @package _global_
# A route planner maps a maze with a robot's frozen skills: maze=FILE.txt or scene=FILE.xml. The robot comes from their run.
defaults:
  - /recipe: over_skills
  - _self_
  - override /learner@levels.task.learner: routes

steps: 200000
env:
  id: skillstack/Maze-v0
  num_envs: 8
  kwargs:
    robot: ${levels.skill.load}
    maze: ${maze}
    scene: ${scene}
    randomize: false
evaluation:
  count: 0
  episodes: 20
levels:
  task:
    replay_capacity: 10000  # the graph keeps what it needs
  skill:
    load: runs/robot_skills
    control_interval: 6

maze: skillstack/maze
scene: null
