# @package _global_
# A level learns the environment's reward by commanding the frozen skills of levels.skill.load.
defaults:
  - task
  - /level@levels.skill: base
  - _self_

evaluation:
  episodes: 50
stack: [task, skill]
