# @package _global_
# DADS on SVG for a legged robot: robot=FILE. A skill is a direction in the body's frame.
defaults:
  - /recipe: dads
  - /objective@levels.skill.objectives.gait: task
  - _self_
  - override /learner@levels.skill.learner: svg_robot

steps: 30000
env:
  id: skillstack/Robot-v0
  num_envs: 8
  kwargs:
    robot: ${robot}
    randomize: false
    survival_reward: 1.0  # DADS's offset pays for staying up, and more would drown its reward
    costs: {stance: 0.0, turning: 15.0, veering: 7.0, action_rate: 0.11}
levels:
  skill:
    learner:
      observations: [body]  # what the robot can measure on board
      hide: []
      privileged: [velocity, ground]
    objectives:
      dads:
        heading: heading
        std: {start: 3.0, end: 1.6, steps: '${steps}'}  # wider, so that speed outweighs the costs
      gait:
        # At full weight from the start, the cost of clumsy steps would teach it to stand still.
        scale: {start: 0.06, end: 0.11, steps: '${steps}'}

robot: skillstack/quadruped
