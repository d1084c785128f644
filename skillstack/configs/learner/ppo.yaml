defaults:
  - /vision@vision: default
  - _self_

_target_: skillstack.PPO
_partial_: true

observations: null       # the groups that it reads; default: all
hide: []                 # less these
privileged: []           # groups that only the critic reads

width: 64
depth: 2
initial_std: 0.7         # of continuous actions, whose bounds are -1 and 1

rollout_size: 2048       # decisions between updates, summed over environments
epochs: 8
minibatch_size: null     # at most so many transitions in each; default: 256
minibatches: null        # or so many in an epoch
gae_lambda: 0.95         # for each decision
normalize_advantages: minibatch  # or rollout: where their mean and deviation come from
clip: 0.2                # (schedule)
value_clip: null         # in standard deviations of recent returns
entropy_weight: 0.0      # (schedule)
bounds_weight: 0.01      # of the loss on action means outside the bounds
max_gradient_norm: 0.5   # for the actor, and for the critic
learning_rate: 1.0e-3    # (schedule)
critic_rate_factor: 1.0  # the critic learns at so many times that rate
target_kl: null          # adapt the learning rate, after each update, to keep its KL near this
adapt_rate: rollout      # or minibatch: adapt it before each gradient step instead
min_learning_rate: 1.0e-5
max_learning_rate: 1.0e-2

regularizers: null       # add one with +regularizer@levels.NAME.learner.regularizers.KEY=...
focus: null              # which transitions the actor learns from: +focus@levels.NAME.learner.focus=...
symmetry: null  # a body's left-right symmetry: +symmetry@levels.NAME.learner.symmetry=default
