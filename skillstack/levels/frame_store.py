"""A replay's images, with each distinct frame kept once."""

from collections import OrderedDict
from typing import Any

import torch
from torch import Tensor

from skillstack.networks.vision import Image

INDEX_BYTES = 400  # about what Python needs for a frame's entries in three dictionaries


class FrameStore:
    """Turns stacks of frames into the frames' numbers, and back.

    Frames are recognised by their bytes, so the sharing is found at any depth of a stack, however
    long decisions last and in whatever order environments write.
    """

    def __init__(self, image: Image):
        self.frames, self.frame_size = image.frames, image.channels * image.height * image.width
        self._numbers: dict[bytes, int] = {}
        self._bytes: dict[int, bytes] = {}
        self._last_used: OrderedDict[int, int] = (
            OrderedDict()
        )  # a transition's serial; oldest first
        self._count = 0

    def __len__(self) -> int:
        return len(self._bytes)

    def transition_bytes(self, new_frames: float) -> int:
        return round(new_frames * (self.frame_size + INDEX_BYTES)) + 2 * 8 * self.frames

    def put(self, stacks: Tensor, serial: int) -> Tensor:
        """[batch, pixels] to [batch, frames]. They are kept until `forget` passes `serial`."""
        numbers = []
        for frame in stacks.reshape(-1, self.frame_size).numpy():
            content = frame.tobytes()
            number = self._numbers.setdefault(content, self._count)
            if number == self._count:
                self._bytes[number], self._count = content, number + 1
            self._last_used[number] = serial
            self._last_used.move_to_end(number)
            numbers.append(number)
        return torch.tensor(numbers).view(len(stacks), self.frames)

    def get(self, numbers: Tensor) -> Tensor:
        """[..., frames] to [..., pixels]."""
        joined = bytearray().join(map(self._bytes.__getitem__, numbers.flatten().tolist()))
        flat = torch.frombuffer(joined, dtype=torch.uint8) if joined else torch.empty(0).byte()
        return flat.view(*numbers.shape[:-1], numbers.shape[-1] * self.frame_size)

    def forget(self, before: int) -> None:
        """Drop the frames that only transitions with a serial number under `before` have used."""
        while next(iter(self._last_used.values()), before) < before:
            number, _ = self._last_used.popitem(last=False)
            del self._numbers[self._bytes.pop(number)]

    def state(self) -> dict[str, Any]:
        uses = torch.tensor(list(self._last_used.items()), dtype=torch.long).view(-1, 2)
        return {"count": self._count, "uses": uses, "frames": self.get(uses[:, :1])}

    def load_state(self, state: dict[str, Any]) -> None:
        self._count, self._last_used = state["count"], OrderedDict(state["uses"].tolist())
        frames = (frame.tobytes() for frame in state["frames"].numpy())
        self._bytes = dict(zip(self._last_used, frames, strict=True))
        self._numbers = {content: number for number, content in self._bytes.items()}
