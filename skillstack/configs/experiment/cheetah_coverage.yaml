# @package _global_
# METRA's HalfCheetah benchmark, with 16 discrete skills. It takes method= as ant_coverage does.
defaults:
  - ant_coverage
  - _self_
  - override /command@levels.skill.command: discrete

steps: 1000000
env:
  id: HalfCheetah-v5
  num_envs: 64
  kwargs: {exclude_current_positions_from_observation: false, max_episode_steps: 200}
  position: [0]
levels:
  skill:
    action_scale: 1.0
    command:
      size: 16
