"""A level's memory of its decisions, on TorchRL's replay buffer.

A row holds facts: `observation` and `next_observation` (groups), `command`, `action`,
`env_reward` (discounted over the decision), `duration` (in environment steps), `terminated`,
`truncated`, `released` and `success`. What a row is worth is worked out each time it is sampled.
"""

import logging
from collections.abc import Callable
from typing import Any

import torch
from tensordict import TensorDict
from torch import Tensor
from torchrl.data import LazyTensorStorage, ReplayBuffer
from torchrl.data.replay_buffers import RoundRobinWriter, SampleUnit

from skillstack.errors import SkillstackError, check_counts
from skillstack.resumable import Resumable

NO_ROW = -1

# TorchRL would announce each new storage on standard output, in the middle of the progress bar.
logging.getLogger("torchrl").addFilter(lambda record: "LazyTensorStorage" not in str(record.msg))


class Windows(SampleUnit):
    """Grows each sampled row into a window by following the links to the rows after it.

    Instances write at different times, so a row's successor is seldom its neighbour. A successor
    is newer than its row and is overwritten later, so a link never leads to a stranger.
    """

    def __init__(self, capacity: int):
        self.successor = torch.full((capacity,), NO_ROW)
        self.length = 1

    def expand(
        self, index: Tensor, info: dict[str, Any], storage: Any
    ) -> tuple[Tensor, dict[str, Any]]:
        slots, valid = [index], [torch.ones_like(index, dtype=torch.bool)]
        for _ in range(self.length - 1):
            successor = self.successor[slots[-1]]
            valid.append(successor != NO_ROW)
            slots.append(torch.where(valid[-1], successor, slots[-1]))
        return torch.stack(slots), {**info, "valid": torch.stack(valid)}


class Replay(Resumable):
    """A ring of `capacity` rows on the CPU. `transform` is applied to every sample."""

    _anchor: Tensor

    def __init__(self, capacity: int, transform: Callable[[TensorDict], TensorDict]):
        super().__init__()
        check_counts(replay_capacity=capacity)
        self.capacity, self.written = capacity, 0
        self._windows, self._writer = Windows(capacity), RoundRobinWriter()
        self._buffer = ReplayBuffer(
            storage=LazyTensorStorage(capacity), writer=self._writer, sample_unit=self._windows
        )
        self._buffer.append_transform(lambda rows: transform(rows.to(self._anchor.device)))
        # Follows `Module.to`, and so says where batches are wanted.
        self.register_buffer("_anchor", torch.empty(0), persistent=False)

    def __len__(self) -> int:
        return min(self.written, self.capacity)

    def add(self, rows: TensorDict, previous: Tensor) -> Tensor:
        """Store `rows`, and return their serial numbers.

        previous: the serial number of the row that each continues, or NO_ROW.
        """
        if len(rows) > self.capacity:
            raise SkillstackError(
                f"replay_capacity ({self.capacity}) is less than one step's {len(rows)} rows."
            )
        serials = torch.arange(self.written, self.written + len(rows))
        self.written += len(rows)
        slots = self._buffer.extend(rows)
        self._windows.successor[slots] = NO_ROW
        kept = previous >= max(self.written - self.capacity, 0)
        self._windows.successor[previous[kept] % self.capacity] = slots[kept]
        return serials

    def sample(self, count: int, length: int = 1) -> TensorDict:
        """`count` windows, each from a row drawn uniformly: [length, count].

        A window stops with its episode or its command. From there it repeats its last row, with
        `valid` false.
        """
        self._windows.length = length
        batch, info = self._buffer.sample(count, return_info=True)
        return batch.set("valid", info["valid"].to(self._anchor.device))

    def sample_recent(self, count: int, newest: int) -> TensorDict:
        """`count` of the `newest` rows as they are stored, with no transform: [count]."""
        serials = self.written - 1 - torch.randint(min(newest, len(self)), (count,))
        return self._buffer.storage.get(serials % self.capacity).to(self._anchor.device)

    def training_state(self) -> dict[str, Any]:
        return {
            "written": self.written,
            "rows": self._buffer.storage.get(slice(len(self))).to_dict() if len(self) else {},
            "successor": self._windows.successor[: len(self)],
        }

    def load_training_state(self, state: dict[str, Any]) -> None:
        self._buffer.empty()
        self.written = state["written"]
        if len(self):
            self._buffer.extend(TensorDict(state["rows"], batch_size=[len(self)]))
            self._windows.successor[: len(self)] = state["successor"]
            self._writer.load_state_dict(
                {"_cursor": self.written % self.capacity, "_write_count": self.written}
            )
