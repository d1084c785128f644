# @package _global_
# A humanoid follows the clips of its environment frame by frame, by DeepMimic's reward on PPO.
defaults:
  - /level@levels.track: base
  - /learner@levels.track.learner: ppo_humanoid
  - /objective@levels.track.objectives.deepmimic: deepmimic
  - _self_

stack: [track]
levels:
  track:
    discount: 0.97
    replay_capacity: 20000  # PPO reads only its last rollout
    learner:
      observations: [body, velocity, turn, reference]
