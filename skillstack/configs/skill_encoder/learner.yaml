# For DADS: the latent state of the level's own TD-MPC2.
_target_: skillstack.LearnerEncoder
_partial_: true

context_size: 0  # so many of its dimensions are only given to the skill model, and not predicted
