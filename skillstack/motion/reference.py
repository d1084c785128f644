"""The motions that a level imitates. They are kept with its weights, so a run needs no files."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from skillstack.errors import SkillstackError
from skillstack.motion.sources import Source


class Body(Protocol):
    """The instances of a MuJoCo environment."""

    model: Any
    dt: float  # seconds for each step

    def observations(self, qpos: np.ndarray, qvel: np.ndarray) -> dict[str, Tensor]:
        """The groups that the environment gives in each of these states."""


class Reference(nn.Module):
    """The frames of all clips, one control step apart and one clip after another."""

    qpos: Tensor
    qvel: Tensor
    features: Tensor  # the observation `groups` of each frame, joined
    clip: Tensor  # each frame's
    clip_source: Tensor  # each clip's index in `sources`
    clip_mirrored: Tensor
    origin: Tensor  # the settings that chose the clips, as the bytes of a JSON text
    _weights: Tensor  # of the sources

    def __init__(
        self,
        sources: Sequence[Source],
        joint_map: str | None,
        mirror: bool,
        groups: Mapping[str, int],
        window: int,
    ):
        super().__init__()
        self.sources, self.joint_map, self.mirror = list(sources), joint_map, mirror
        self.groups, self.window = list(groups), window
        origin = json.dumps([[source.path for source in sources], joint_map, mirror], default=str)
        self.register_buffer("origin", torch.tensor(list(origin.encode()), dtype=torch.uint8))
        for name in ("qpos", "qvel", "features"):
            self.register_buffer(name, torch.zeros(0))
        for name in ("clip", "clip_source", "clip_mirrored"):
            self.register_buffer(name, torch.zeros(0, dtype=torch.long))
        weights = torch.tensor([float(source.weight) for source in sources])
        self.register_buffer("_weights", weights, persistent=False)
        self.register_load_state_dict_pre_hook(_make_room)

    def read(self, body: Body) -> None:
        """Open the sources, and retarget them to `body`."""
        # These need MuJoCo, which a stored policy does not.
        from skillstack.motion.joint_map import read_joint_map
        from skillstack.motion.library import load_clips
        from skillstack.motion.retarget import velocities

        mapping, clips, sources, mirrored = read_joint_map(self.joint_map), [], [], []
        forms = 2 if self.mirror else 1
        for index, source in enumerate(self.sources):
            for pair in load_clips(source.path, mapping, body.model, body.dt):
                if pair.shape[1] < self.window:
                    raise SkillstackError(
                        f"A clip of {source.path} has {pair.shape[1]} frames at the control rate, "
                        f"fewer than the window of {self.window}."
                    )
                clips += list(pair[:forms])
                sources += [index] * forms
                mirrored += [0, 1][:forms]
        qpos = np.concatenate(clips)
        qvel = np.concatenate([velocities(body.model, clip, body.dt) for clip in clips])
        seen = body.observations(qpos, qvel)
        values = {
            "qpos": qpos,
            "qvel": qvel,
            "features": torch.cat([seen[name] for name in self.groups], dim=-1),
            "clip": np.repeat(np.arange(len(clips)), [len(clip) for clip in clips]),
            "clip_source": sources,
            "clip_mirrored": mirrored,
        }
        for name, value in values.items():
            setattr(self, name, torch.as_tensor(value).to(getattr(self, name)))

    def examples(self, most: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """qpos and qvel of clips as they were captured, with each source's first ones first."""
        clips = (self.clip_mirrored == 0).nonzero()[:, 0]
        sources = self.clip_source[clips]
        rank = torch.arange(len(clips), device=clips.device) - torch.searchsorted(sources, sources)
        frames = [self.clip == clip for clip in clips[rank.argsort(stable=True)][:most]]
        return [(self.qpos[each].cpu().numpy(), self.qvel[each].cpu().numpy()) for each in frames]

    def draw(self, count: int) -> Tensor:
        """The first frames of windows: a clip by its weight, and then a place within it."""
        clips = torch.multinomial(self._weights[self.clip_source], count, replacement=True)
        first = torch.searchsorted(self.clip, clips)
        places = torch.searchsorted(self.clip, clips, right=True) - first - self.window + 1
        return first + (torch.rand(count, device=clips.device) * places).long()

    def sample(self, count: int) -> tuple[Tensor, Tensor]:
        """Windows [count, window, size], and the index of each one's source."""
        first = self.draw(count)
        frames = first[:, None] + torch.arange(self.window, device=first.device)
        return self.features[frames], self.clip_source[self.clip[first]]


def _make_room(reference: Reference, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """Take the shapes of the stored clips, or leave them out if the settings now name others."""
    same = state.get(prefix + "origin", reference.origin).tolist() == reference.origin.tolist()
    for name, buffer in reference.state_dict().items():
        if same:
            setattr(reference, name, buffer.new_empty(state.get(prefix + name, buffer).shape))
        else:
            state[prefix + name] = buffer
