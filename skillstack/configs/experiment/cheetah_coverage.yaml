# @package _global_
# METRA's HalfCheetah benchmark, with 16 discrete skills. It takes method= as coverage does.
defaults:
  - coverage
  - _self_
  - override /command@levels.skill.command: discrete

env:
  id: HalfCheetah-v5
  kwargs: {exclude_current_positions_from_observation: false, max_episode_steps: 200}
  position: [0]
levels:
  skill:
    command:
      size: 16
