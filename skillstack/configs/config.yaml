# `run` holds the keys and defaults of runs/config/schema.py.
defaults:
  - run
  - _self_
  - experiment: ant_skills
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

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
