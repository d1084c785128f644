defaults:
  - /vision@vision: default
  - _self_

_target_: skillstack.MultiTaskSAC
_partial_: true

observations: null        # the groups that it reads beside `task`; default: all
hide: []                  # less these

width: 256
depth: 2

warmup_steps: 2000        # environment steps with no updates
updates_per_step: 0.5     # of the critics, for each environment step
batch_size: 192           # transitions, drawn from all tasks alike
learning_rate: 1.0e-3     # (schedule)
max_gradient_norm: 100.0
target_rate: 0.02         # of the target critics, each time that they move
actor_interval: 2         # updates of the critics for each of the actor and the temperatures
target_interval: 2        # and for each move of the targets
initial_temperature: 0.1
shared_temperature: false # one for all tasks, in place of one for each
target_entropy: null      # (schedule) default: minus the action's size, or 0.4 log(choices)
divergence_limit: 1.0e+8  # the run stops when the critics' loss on a task passes this

# Parts, each added as in +gradients@levels.NAME.learner.critic_gradients=pcgrad
encoder: null             # from encoder/; without one, the standardised observation
task_encoder: null        # from task_encoder/; without one, the one-hot task
critic_gradients: null    # from gradients/; without one, the mean of the tasks' losses
actor_gradients: null     # from gradients/
auxiliary: null           # any number from auxiliary/, each under a key of its own
regularizers: null        # any number from regularizer/, each under a key of its own
symmetry: null  # a body's left-right symmetry: +symmetry@levels.NAME.learner.symmetry=default
