defaults:
  - /vision@vision: default
  - _self_

_target_: skillstack.SAC
_partial_: true

observations: null        # the groups that it reads; default: all
hide: []                  # less these
privileged: []            # groups that only the critics read

width: 128
depth: 2

warmup_steps: 200         # environment steps with no updates
updates_per_step: 0.75    # for each environment step, however many environments there are
batch_size: 128
learning_rate: 2.0e-3     # (schedule)
max_gradient_norm: 100.0
target_rate: 0.02
initial_temperature: 0.2
target_entropy: null      # (schedule) default: minus the action's size, or 0.4 log(choices)

regularizers: null        # add one with +regularizer@levels.NAME.learner.regularizers.KEY=...
symmetry: null  # a body's left-right symmetry: +symmetry@levels.NAME.learner.symmetry=default
