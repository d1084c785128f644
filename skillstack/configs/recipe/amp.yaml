# @package _global_
# A level learns the style of `motions`, by AMP on PPO.
defaults:
  - /level@levels.style: base
  - /learner@levels.style.learner: ppo_style
  - /objective@levels.style.objectives.amp: amp
  - _self_

stack: [style]
levels:
  style:
    discount: 0.97
    termination_probability: 0.01
    replay_capacity: 20000  # PPO reads only its last rollout
    objectives:
      amp:
        motions: ${motions}
        joint_map: ${joint_map}

motions: skillstack/walk
joint_map: null
