"""A level's replay buffer, on TorchRL's. core/transitions.py says what a transition holds.

Rewards are not stored. They are computed each time a batch is sampled, so they always come from the
objectives' current models. Frames are deduplicated by content, and a transition stores only their
indices.
"""

import logging
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

import torch
from tensordict import TensorDict
from torch import Tensor
from torchrl.data import LazyTensorStorage, ReplayBuffer
from torchrl.data.replay_buffers import RoundRobinWriter, SampleUnit

from skillstack.core.errors import SkillstackError
from skillstack.core.resumable import Resumable
from skillstack.core.transitions import NO_TRANSITION, SIDES, Transitions, concatenated
from skillstack.levels.frame_store import FrameStore
from skillstack.levels.recorded import Recorded
from skillstack.networks.vision import Image

FIXED_TRANSITION_BYTES = 32  # reward, duration, four flags, serial and successor
# TorchRL's cost is mostly for each call, so one serves so many transitions or steps.
TRANSITIONS_PER_CALL, STEPS_PER_CALL = 2048, 16
Transform = Callable[[TensorDict], TensorDict]

# TorchRL would announce each new storage on standard output, in the middle of the progress bar.
logging.getLogger("torchrl").addFilter(lambda record: "LazyTensorStorage" not in str(record.msg))


class Windows(SampleUnit):
    """Extends each sampled transition into a sequence, by following links to its successors.

    Environments write at different times, so a transition's successor is seldom its neighbour. It
    is newer and so is overwritten later, which keeps every link valid.
    """

    def __init__(self, capacity: int, device: torch.device):
        self.length = 1
        # The slot of each slot's successor. A spare last one takes the writes that link nothing.
        self.successor = torch.empty(capacity + 1, dtype=torch.long, device=device)

    def expand(
        self, index: Tensor, info: dict[str, Any], storage: Any
    ) -> tuple[Tensor, dict[str, Any]]:
        slots, valid = self.follow(index, self.length)
        return slots, {**info, "valid": valid}

    def follow(self, index: Tensor, length: int) -> tuple[Tensor, Tensor]:
        """The slots of windows, and where they have not run out: both [length, count]."""
        index = index.to(self.successor.device)
        slots, valid = [index], [torch.ones_like(index, dtype=torch.bool)]
        for _ in range(length - 1):
            successor = self.successor[slots[-1]]
            valid.append(successor != NO_TRANSITION)
            slots.append(torch.where(valid[-1], successor, slots[-1]))
        return torch.stack(slots), torch.stack(valid)


class Replay(Resumable):
    """A ring buffer of `capacity` transitions. Sampled batches go through `relabel` and `label`.

    storage_device: where transitions are kept. Set it before any is added. Frames stay on the CPU.
    recorded: a data set, from which half of each sample then comes (Ball et al. 2023), or all of it
    while this is empty.
    """

    _anchor: Tensor

    def __init__(
        self,
        capacity: int,
        label: Transform,
        relabel: Transform = lambda batch: batch,
        images: Mapping[str, Image] | None = None,
    ):
        super().__init__()
        self.frames = {name: FrameStore(image) for name, image in (images or {}).items()}
        self._label, self._relabel = label, relabel
        self.storage_device = torch.device("cpu")
        self.capacity, self.written = capacity, 0
        self.recorded: Recorded | None = None
        # Written but not yet in the buffer, each with the serial numbers that it continues.
        self._pending: list[tuple[Transitions, Tensor]] = []
        self._flushed = 0
        # Follows `Module.to`, and so says where batches are wanted.
        self.register_buffer("_anchor", torch.empty(0), persistent=False)

    @cached_property
    def _windows(self) -> Windows:
        """Made on first use, so that a run with a huge replay loads on a small machine."""
        return Windows(self.capacity, self.storage_device)

    @cached_property
    def _buffer(self) -> ReplayBuffer:
        storage = LazyTensorStorage(self.capacity, device=self.storage_device)
        buffer = ReplayBuffer(storage=storage, writer=RoundRobinWriter(), sample_unit=self._windows)
        buffer.append_transform(lambda batch: self._label(self._relabel(self._moved(batch))))
        return buffer

    def __len__(self) -> int:
        return min(self.written, self.capacity)

    def add(self, batch: Transitions, previous: Tensor) -> Tensor:
        """Store `batch`, and return their serial numbers.

        previous: the serial number of the transition that each continues, or NO_TRANSITION.
        """
        count = previous.shape[0]
        if count > self.capacity:
            raise SkillstackError(
                f"replay_capacity ({self.capacity}) is less than one step's {count} transitions."
            )
        most_pending = max(TRANSITIONS_PER_CALL, STEPS_PER_CALL * count)
        if self.written - self._flushed + count > min(most_pending, self.capacity):
            self._flush()
        serials = torch.arange(self.written, self.written + count, device=previous.device)
        self.written += count
        batch["serial"] = serials
        for name, store in self.frames.items():
            batch = dict(batch.items())
            for side in SIDES:
                indices = store.put(batch[side][name].cpu(), self.written - 1).to(previous.device)
                batch[side] = dict(batch[side].items()) | {name: indices}
            store.forget(before=self.written - self.capacity)
        self._pending.append((batch, previous.clone()))
        return serials

    def sample(self, count: int, length: int = 1) -> TensorDict:
        """`count` windows, each from a transition drawn uniformly: [length, count].

        A window stops with its episode or its command. From there it repeats its last transition,
        with `valid` false.
        """
        if self.recorded is None:
            return self._own_sample(count, length)
        own = count // 2 if len(self) else 0
        batch = self._label(self._relabel(self._moved(self.recorded.sample(count - own, length))))
        if not own:
            return batch
        both = torch.cat([batch, self._own_sample(own, length).select(*batch.keys())], dim=1)
        return both[:, torch.randperm(count)]

    def _own_sample(self, count: int, length: int) -> TensorDict:
        self._flush()
        self._windows.length = length
        batch, info = self._buffer.sample(count, return_info=True)
        return batch.set("valid", info["valid"].to(self._anchor.device))

    def batches(self, count: int, size: int, length: int = 1) -> Iterator[TensorDict]:
        """`count` samples of `size` windows, for updates that leave the rewards as they are."""
        while count > 0:
            together = min(count, max(TRANSITIONS_PER_CALL // (size * length), 1))
            windows, count = self.sample(together * size, length), count - together
            # Dealt in turn, so that each gets its share of those that were relabelled.
            yield from windows.view(length, size, together).unbind(2) if together > 1 else [windows]

    def sample_recent(self, count: int, newest: int) -> TensorDict:
        """`count` of the `newest` transitions as they are stored, with no transform: [count]."""
        if self.recorded is not None and not len(self):
            return self._moved(self.recorded.sample(count)[0])
        serials = self.written - 1 - torch.randint(min(newest, len(self)), (count,))
        return self._stored(serials)

    def since(self, serial: int) -> TensorDict:
        """The transitions from `serial` on, labelled under their own commands.

        `successor` is the index among them of the transition that continues each, or NO_TRANSITION.
        """
        if self.written - serial > self.capacity:
            raise SkillstackError(
                f"A rollout of {self.written - serial} transitions does not fit in replay_capacity "
                f"({self.capacity})."
            )
        self._flush()
        serials = torch.arange(serial, self.written, device=self.storage_device)
        slots = self._windows.successor[serials % self.capacity]
        successor = torch.where(
            slots == NO_TRANSITION, NO_TRANSITION, (slots - serial) % self.capacity
        )
        batch = self._label(self._stored(serials))
        return batch.set("successor", successor.to(self._anchor.device))

    def later(self, serials: Tensor, most: int) -> TensorDict:
        """For each transition, one drawn uniformly from the window of length `most` that it
        starts."""
        if self.recorded is not None and bool((serials < 0).any()):
            return self._moved(self.recorded.later(serials, most))
        self._flush()
        slots, valid = self._windows.follow(serials % self.capacity, most)
        chosen = (torch.rand(len(serials), device=valid.device) * valid.sum(0)).long()
        return self._stored(slots.gather(0, chosen[None])[0])

    def _flush(self) -> None:
        if self._pending:
            batches, previous = zip(*self._pending, strict=True)
            transitions = concatenated(batches, self.written - self._flushed)
            self._buffer.extend(transitions)
            self._link(torch.cat(previous).to(self.storage_device))
        self._pending, self._flushed = [], self.written

    def _link(self, previous: Tensor) -> None:
        """Make each of the newest transitions the successor of the one that it continues."""
        slots = torch.arange(self._flushed, self.written, device=previous.device) % self.capacity
        still_there = previous >= max(self.written - self.capacity, 0)
        predecessors = torch.where(still_there, previous % self.capacity, self.capacity)
        self._windows.successor.index_fill_(0, slots, NO_TRANSITION).index_copy_(
            0, predecessors, slots
        )

    def _stored(self, serials: Tensor) -> TensorDict:
        self._flush()
        return self._moved(
            self._buffer.storage.get(serials.to(self.storage_device) % self.capacity)
        )

    def _moved(self, batch: TensorDict) -> TensorDict:
        """With their images, and on the device but for the serials, which index this replay."""
        for name, store in self.frames.items():
            for side in SIDES:
                batch[side, name] = store.get(batch[side, name]).to(self.storage_device)
        device = self._anchor.device
        if device.type == "cpu" == self.storage_device.type:
            return batch
        return batch.to(device).clear_device_().set("serial", batch["serial"])

    def training_state(self) -> dict[str, Any]:
        self._flush()
        return {
            "written": self.written,
            "rows": self._buffer.storage.get(slice(len(self))).to_dict() if len(self) else {},
            "successor": self._windows.successor[: len(self)] if len(self) else {},
            "frames": {name: store.state() for name, store in self.frames.items()},
        }

    def load_training_state(self, state: dict[str, Any]) -> None:
        self._buffer.empty()
        self.written = self._flushed = state["written"]
        self._pending = []
        for name, store in self.frames.items():
            store.load_state(state["frames"][name])
        if len(self):
            batch = TensorDict(state["rows"], batch_size=[len(self)])
            self._buffer.extend(batch)
            if self.written > self.capacity and (wrapped := self.written % self.capacity):
                self._buffer.extend(batch[:wrapped])  # again, to bring the writer to its place
            self._windows.successor[: len(self)] = state["successor"].to(self.storage_device)
