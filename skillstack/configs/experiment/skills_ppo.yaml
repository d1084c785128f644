# @package _global_
# DADS on PPO, on the Ant unless env.id says otherwise.
defaults:
  - /recipe: dads
  - _self_
  - override /learner@levels.skill.learner: ppo_skills

steps: 1500000
env:
  id: skillstack/UprightAnt-v0
  num_envs: 128
levels:
  skill:
    replay_capacity: 20000  # PPO reads only its last rollout
    objectives:
      dads:
        std: 4.0  # as in skills_sac
