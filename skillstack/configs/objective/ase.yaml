_target_: skillstack.ASE
_partial_: true

features: [speed, turn]     # the groups in which skills must differ. With velocity, they sidle.
noise: 1.0                  # in their standard deviations. More makes skills differ by more.
width: 64
depth: 2
learning_rate: 1.0e-3       # (schedule)
batch_size: 512
recent_rows: 8192           # the encoder learns from so many of the newest transitions
updates_per_step: 0.001
scale: 1.0                  # (schedule) its weight among the level's objectives
