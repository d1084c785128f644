# @package _global_
# Skills that all look like `motions`. An experiment adds the objective that makes them differ.
defaults:
  - /level@levels.skill: base
  - /command@levels.skill.command: sphere
  - /learner@levels.skill.learner: ppo_style
  - /objective@levels.skill.objectives.amp: amp
  - _self_

stack: [skill]
levels:
  skill:
    discount: 0.97
    termination_probability: 0.01
    replay_capacity: 20000  # PPO reads only its last rollout
    objectives:
      amp:
        motions: ${motions}
        joint_map: ${joint_map}

motions: skillstack/walk
joint_map: null
