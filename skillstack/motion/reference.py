"""The motions that a level imitates. They are kept with its weights, so a run needs no files."""

import json
from collections.abc import Mapping, Sequence
from itertools import product
from os import PathLike
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from skillstack.core.errors import SkillstackError
from skillstack.core.groups import join
from skillstack.motion.screening import Body, runs, screen
from skillstack.motion.sources import MotionSource


class Reference(nn.Module):
    """The frames of all clips, one control step apart and one clip after another."""

    qpos: Tensor
    qvel: Tensor
    features: Tensor  # the observation `groups` of each frame, joined
    left_out: Tensor  # the indices of the features that a pose does not determine, which are 0
    clip: Tensor  # each frame's
    clip_source: Tensor  # each clip's index in `sources`
    clip_mirrored: Tensor
    origin: Tensor  # the settings that chose the clips, as the bytes of a JSON text
    _weights: Tensor  # of the sources

    def __init__(
        self,
        sources: Sequence[MotionSource],
        joint_map: str | PathLike | None,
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
        for name in ("left_out", "clip", "clip_source", "clip_mirrored"):
            self.register_buffer(name, torch.zeros(0, dtype=torch.long))
        weights = torch.tensor([float(source.weight) for source in sources])
        self.register_buffer("_weights", weights, persistent=False)
        self.register_load_state_dict_pre_hook(_take_stored_shapes)

    def read(self, body: Body) -> list[str]:
        """Open the sources, and retarget them to `body`. Returns warnings for the user."""
        # These need MuJoCo, which a stored policy does not.
        from skillstack.motion.loading import load_sources
        from skillstack.motion.planar.retargeting import velocities

        loaded, warnings = load_sources(
            self.sources, self.joint_map, body.model, body.dt, body.humanoid
        )
        clips, sources, mirrored = [], [], []
        for index, clip in ((index, clip) for index, each in enumerate(loaded) for clip in each):
            screening = screen(clip.qpos[0], clip.glitches, body)
            warnings += [f"{clip.name}: {each}" for each in screening.warnings]
            pieces = [each for each in screening.pieces if each.stop - each.start >= self.window]
            if not pieces:
                raise SkillstackError(
                    f"{clip.name} has {clip.qpos.shape[1]} frames at the control rate, and fewer "
                    f"than the window of {self.window} in a row can be used. "
                    + " ".join(screening.warnings)
                )
            for piece, form in product(pieces, range(len(clip.qpos) if self.mirror else 1)):
                clips.append(clip.qpos[form, piece])
                sources.append(index)
                mirrored.append(form)
        qpos = np.concatenate(clips)
        qvel = np.concatenate([velocities(body.model, clip, body.dt) for clip in clips])
        determined = {
            name: x for name, x in body.determined_by_pose().items() if name in self.groups
        }
        warnings += _undetermined(determined)
        left_out = (~join(determined, self.groups)).nonzero()[:, 0]
        values = {
            "qpos": qpos,
            "qvel": qvel,
            "features": join(body.observations(qpos, qvel), self.groups).index_fill(1, left_out, 0),
            "left_out": left_out,
            "clip": np.repeat(np.arange(len(clips)), [len(clip) for clip in clips]),
            "clip_source": sources,
            "clip_mirrored": mirrored,
        }
        for name, value in values.items():
            setattr(self, name, torch.as_tensor(value).to(getattr(self, name)))
        return warnings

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


def _undetermined(determined: Mapping[str, Tensor]) -> list[str]:
    """A clip has no contact or actuator forces, so they alone would give the agent away."""
    if not any(each.any() for each in determined.values()):
        raise SkillstackError(
            f"A pose determines none of the features ({', '.join(determined)}), so no clip can "
            "show them. Name groups of joint angles and velocities."
        )
    ranges = {name: runs(~each.numpy()) for name, each in determined.items()}
    left_out = [f"{name}[{x.start}:{x.stop}]" for name, each in ranges.items() for x in each]
    warning = (
        f"A pose does not determine the features {', '.join(left_out)}, which may be forces, so "
        "the discriminator leaves them out."
    )
    return [warning] if left_out else []


def _take_stored_shapes(
    reference: Reference, state: dict[str, Tensor], prefix: str, *_: Any
) -> None:
    """Take the shapes of the stored clips, or leave them out if the settings now name others."""
    same = state.get(prefix + "origin", reference.origin).tolist() == reference.origin.tolist()
    for name, buffer in reference.state_dict().items():
        if same:
            setattr(reference, name, buffer.new_empty(state.get(prefix + name, buffer).shape))
        else:
            state[prefix + name] = buffer
