# @package _global_
# A humanoid maps a maze and walks out of it: `route` names waypoints, `steering` turns them into
# velocities, and the frozen `style` walks. The robot comes from that level's run.
defaults:
  - /level@levels.route: base
  - /learner@levels.route.learner: routes
  - /objective@levels.route.objectives.task: task
  - /level@levels.steering: base
  - /command@levels.steering.command: goals
  - /learner@levels.steering.learner: pursuit
  - /objective@levels.steering.objectives.goal: goal
  - /level@levels.style: base
  - _self_

steps: 600000
env:
  id: skillstack/HumanoidMaze-v0
  num_envs: 32
  kwargs:
    robot: ${levels.style.load}
    maze: ${maze}
    randomize: false
evaluation:
  count: 0
  episodes: 20
stack: [route, steering, style]
levels:
  route:
    replay_capacity: 10000  # the graph keeps what it needs
  steering:
    frozen: true
    control_interval: 3
    command:
      low: [-1000.0, -1000.0]  # metres
      high: [1000.0, 1000.0]
    objectives:
      goal:
        tolerance: 0.1
  style:
    load: runs/humanoid_style
    control_interval: 4

maze: skillstack/maze
