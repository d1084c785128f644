defaults:
  - ppo
  - _self_

_target_: skillstack.RecurrentPPO

cell: gru            # or lstm
memory_size: 32
sequence_length: 16  # decisions that a gradient reaches back over; a minibatch holds whole sequences
