"""A network with a memory, run one step at a time or over sequences."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from skillstack.networks.blocks import plain_mlp

CELLS = {"gru": nn.GRUCell, "lstm": nn.LSTMCell}


class Layout(NamedTuple):
    """Each transition's place in a table of sequences, [length, count]."""

    time: Tensor
    sequence: Tensor

    @classmethod
    def of(cls, names: Tensor, steps: Tensor) -> "Layout":
        """Transitions with the same name are a sequence, in which `steps` counts up from any
        number."""
        distinct, sequence = names.unique(return_inverse=True)
        first = torch.zeros_like(distinct).scatter_reduce(
            0, sequence, steps, "amin", include_self=False
        )
        return cls(steps - first[sequence], sequence)

    def pad(self, values: Tensor) -> Tensor:
        shape = int(self.time.max()) + 1, int(self.sequence.max()) + 1
        return values.new_zeros(*shape, values.shape[-1]).index_put(tuple(self), values)


class Recurrent(nn.Module):
    """A cell, and then layers that read its output beside the inputs."""

    def __init__(self, cell: str, size: int, inputs: int, width: int, depth: int, outputs: int):
        super().__init__()
        self.size, self.state_size = size, size * (2 if cell == "lstm" else 1)
        self.cell = CELLS[cell](inputs, size)
        self.layers = plain_mlp(inputs + size, width, depth, outputs, nn.Tanh)

    def forward(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """One step for each transition: the outputs, and the state after it."""
        state = self._advance(inputs, state)
        return self._read(inputs, state), state

    def unroll(self, inputs: Tensor, states: Tensor, layout: Layout) -> tuple[Tensor, Tensor]:
        """As `forward`, but only a sequence's first transition starts from the state that it is
        given.

        Transitions go in and transitions come out, so padding reaches no loss and no statistic.
        """
        state, after = layout.pad(states)[0], []
        for step in layout.pad(inputs):
            after.append(state := self._advance(step, state))
        states = torch.stack(after)[layout.time, layout.sequence]
        return self._read(inputs, states), states

    def _advance(self, inputs: Tensor, state: Tensor) -> Tensor:
        if isinstance(self.cell, nn.LSTMCell):
            return torch.cat(self.cell(inputs, state.chunk(2, dim=-1)), dim=-1)
        return self.cell(inputs, state)

    def _read(self, inputs: Tensor, state: Tensor) -> Tensor:
        return self.layers(torch.cat([inputs, state[:, : self.size]], dim=-1))
