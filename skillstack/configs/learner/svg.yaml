_target_: skillstack.SVG
_partial_: true

observations: null        # the groups that it reads; default: all
hide: []                  # less these. The model still predicts those that an objective reads.
angles: null              # groups in radians that it reads as sines and cosines

# The model, which learns from replay.
model_width: 256
model_batch_size: 256
model_learning_rate: 2.0e-3  # (schedule)
model_weight_decay: 0.3   # without it, the model overfits the first few thousand transitions

# The actor and the critics, which learn in the model.
width: 128
horizon: 6                # the steps of each imagined rollout
return_lambda: 0.9
batch_size: 96            # rollouts for each update
learning_rate: 2.0e-3     # (schedule)
max_gradient_norm: 1.0    # of the actor
target_rate: 0.05
initial_temperature: 0.02
entropy_per_dimension: -0.3  # (schedule) the target entropy, for each dimension of an action

warmup_steps: 500         # environment steps with no updates
updates_per_step: 0.25    # (schedule) for each environment step, however many environments there are

# Acting.
noise_scale: 1.0          # (schedule) a factor on the actor's noise when it collects data
noise_correlation: 0.0    # of that noise, from one step to the next
explore_with: prior       # prior (the actor alone) or planner: who collects data
act_with: prior           # prior or planner: who acts when not exploring
search:                   # of the planner, over corrections to the actor's actions
  _target_: skillstack.MPPI
  horizon: 2
  samples: 32
  elites: 8
  iterations: 2
  temperature: 20.0       # higher is greedier
  min_std: 0.05
  max_std: 0.3
symmetry: null  # a body's left-right symmetry: +symmetry@levels.NAME.learner.symmetry=default
