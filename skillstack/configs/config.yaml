defaults:
  - _self_
  - experiment: ant_skills
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

run_dir: runs/${hydra:runtime.choices.experiment}
seed: 0
steps: ???              # environment steps, summed over environments
device: auto            # auto, cpu, cuda or cuda:N
threads: null           # of the CPU; default: one for PyTorch, and all for a batched simulation
compile: false          # torch.compile a world model's losses; it needs a C++ compiler
cuda_graphs: false      # compile them, and replay them as CUDA graphs
mixed_precision: false  # run their matrix products in bfloat16
replay_on_device: false # keep replay's transitions on the GPU
trust: false            # let a loaded or resumed run import code that this command does not name
logger: tensorboard     # or wandb, mlflow or csv, as well as TensorBoard
checkpoint_seconds: 60  # also before each evaluation, at the end, and on a signal to stop

env:
  id: ???               # whatever gymnasium.make takes
  kwargs: {}
  num_envs: 16
  position: null        # the group `position`: dimensions of a Box, as [0,1], or a key of a Dict
  groups: {}            # other groups, named in the same way: {goal: [4,5]}
  tasks: {}             # environments take these in turn: {light: {kwargs: {g: 5}}, other: {id: ...}}
  action_repeat: 1      # each action lasts so many steps, which `steps` counts and `discount` takes as one
  frames: 3             # an image comes with so many of its latest frames
  vectorization_mode: auto  # a registered vector form if its spaces agree; or vector_entry_point, or sync

evaluation:
  count: 4              # evaluations during training, evenly spaced; 0 for none
  episodes: 32
  max_steps: null       # of the simulator; default: the environment's time limit, or 1000 without one
  cell_size: 1.0        # the side of the cells that the skills' `coverage` counts
  score: null           # the metric that a sweeper such as Optuna gets; default: distance_mean for
                        # skills, minus the error for commands, and otherwise return_mean

stack: ???              # the names of the levels, top to bottom
levels: {}

hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: runs
    subdir: .
  callbacks:
    launcher:
      _target_: skillstack.commands.train.LauncherAdvice
  help:
    app_name: skillstack train
    header: "Train a stack, or resume it: skillstack train experiment=NAME [KEY=VALUE ...]"
