# PPO for a humanoid's stiff servos.
defaults:
  - ppo
  - _self_

symmetry:
  _target_: skillstack.Symmetry
width: 128
initial_std: 0.125
rollout_size: 4096
epochs: 3
minibatch_size: 512
learning_rate: 2.5e-4
# A step's effect on balance shows a second later, so the actor leans on a quick critic.
critic_rate_factor: 8.0
gae_lambda: 0.7
