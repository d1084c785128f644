# @package _global_
# DADS on SAC for a legged robot: robot=FILE.xml. A skill is a direction in the body's frame.
defaults:
  - /recipe: dads
  - /objective@levels.skill.objectives.gait: task
  - _self_
  - override /learner@levels.skill.learner: sac_robot

steps: 800000
env:
  id: skillstack/Robot-v0
  num_envs: 64
  kwargs:
    robot: ${robot}
    randomize: false
    survival_reward: 1.0  # DADS's offset pays for staying up, and more would drown its reward
levels:
  skill:
    learner:
      observations: [body]  # what the robot can measure on board
      hide: []
      privileged: [velocity, ground]
      warmup_steps: 3200
      learning_rate: {start: 2.0e-3, end: 2.0e-4, steps: '${steps}'}
    objectives:
      dads:
        heading: heading
        std: 3.0
        # Leaves only the skill model's linear term. A richer model follows skills that drift to the
        # robot's fastest directions, and its reward then draws their neighbours there too.
        l2_weight: 1.0
        spread_about_zero: true
        learning_rate: 1.0e-4
        relabel_fraction: 0.5
        updates_per_step: 0.004
        recent_rows: 20000
        scale: 1.0
        offset: 2.0    # or toppling in the skill's direction would pay better than a first step
        clip_max: 4.0
      gait:
        # At full weight from the start, the cost of clumsy steps would teach it to stand still.
        scale: {start: 0.3, end: 0.8, steps: '${steps}'}

robot: skillstack/quadruped
