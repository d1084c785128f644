"""From an environment's observations to named groups of floats, or of bytes for images."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

from skillstack.core.errors import SkillstackError, suggestion

# How to make a group: the indices to cut from a Box, or the key of a Dict to rename. A key with
# a range, as in "observation[0:27]", cuts those dimensions from it.
Selection = Sequence[int] | str
MAX_CHANNELS, MIN_SIDE = 4, 8  # of an array of bytes that is taken for an image


@dataclass(frozen=True)
class GroupSource:
    """Where one group is found in an observation. Its fields are stored with a run, as JSON."""

    path: Sequence[str | int]  # through Dict and Tuple spaces
    shape: Sequence[int]
    choices: Sequence[int] | None = None  # the values of a Discrete, which becomes one-hot
    indices: Sequence[int] | None = None  # the dimensions to keep
    image: Sequence[int] | None = None  # its channels, height and width, if it is one

    @property
    def size(self) -> int:
        kept = self.indices or self.choices
        return len(kept) if kept else math.prod(self.shape)

    @property
    def name(self) -> str:
        return "observation" + "".join(f"[{key!r}]" for key in self.path)

    def find(self, observation: Any) -> np.ndarray | Tensor:
        """This source's array, of one observation or of a batch."""
        try:
            for key in self.path:
                observation = observation[key]
            values = observation
            if not isinstance(values, Tensor):
                values = np.asarray(values, dtype=None if self.image else np.float64)
        except (LookupError, TypeError, ValueError) as error:
            raise SkillstackError(f"{self.name} is missing, or is not numbers.") from error
        if tuple(self.shape) not in (values.shape, values.shape[1:]):
            raise SkillstackError(
                f"{self.name} has shape {tuple(values.shape)}, not {tuple(self.shape)} or a batch "
                "of that."
            )
        return values

    def read(self, observation: Any) -> Tensor:
        """A copy, [num_envs, size], on the observation's device. One is a batch of one."""
        found = self.find(observation)
        values = (
            found.detach().clone() if isinstance(found, Tensor) else torch.from_numpy(found.copy())
        )
        if self.image and values.dtype != torch.uint8:
            raise SkillstackError(f"{self.name} must be bytes (uint8), not {found.dtype}.")
        return self.vectors(values.reshape(-1, *self.shape))

    def not_finite(self, env: int, dimension: int, value: float) -> str:
        """The message for such a value in one dimension of the group."""
        entry = self.indices[dimension] if self.indices else dimension
        spelt = "NaN" if math.isnan(value) else str(value)
        return f"{self.name} is not finite: entry {entry} of instance {env} is {spelt}."

    def vectors(self, values: Tensor) -> Tensor:
        """[num_envs, *shape] to [num_envs, size]."""
        if self.image:
            channels_last = len(self.shape) == 3 and self.shape[-1] <= MAX_CHANNELS
            return (values.movedim(-1, 1) if channels_last else values).flatten(1)
        values = values.reshape(-1, math.prod(self.shape))
        if self.choices:
            return (
                values == torch.tensor(self.choices).to(values.device, non_blocking=True)
            ).float()
        if self.indices:
            indices = torch.tensor(self.indices).to(values.device, non_blocking=True)
            values = values.index_select(1, indices)
        return values.float()


def nested(leaves: Mapping[tuple[str | int, ...], Any]) -> Any:
    """An observation, from its arrays by their paths."""
    if () in leaves:
        return leaves[()]
    children: dict[str | int, dict[Any, Any]] = defaultdict(dict)
    for path, values in leaves.items():
        children[path[0]][path[1:]] = values
    found = {key: nested(child) for key, child in children.items()}
    is_tuple = found.keys() == set(range(len(found)))
    return tuple(found[index] for index in range(len(found))) if is_tuple else found


def find_sources(space: spaces.Space, groups: Mapping[str, Selection]) -> dict[str, GroupSource]:
    """A Dict's dimensions are groups. A Box is `image`, or `body` less what `groups` cuts from
    it."""
    leaves = _named(list(_leaves(space, ())))
    if isinstance(space, spaces.Box) and "body" in leaves:
        sources = _cut(leaves["body"], groups)
    else:
        sources = _rename(leaves, groups)
    return dict(sorted(sources.items()))


def _named(leaves: list[GroupSource]) -> dict[str, GroupSource]:
    """Nested keys are joined by `_`, or by `__` where that would give two dimensions one name."""
    named: dict[str, GroupSource] = {}
    for each in sorted(leaves, key=lambda leaf: list(map(str, leaf.path)), reverse=True):
        keys = list(map(str, each.path)) or ["image" if each.image else "body"]
        name = "__".join(keys) if "_".join(keys) in named else "_".join(keys)
        if name in named:
            raise SkillstackError(
                f"{each.name} and {named[name].name} would both be the group '{name}'. Rename one."
            )
        named[name] = each
    return dict(reversed(named.items()))


def _leaves(space: spaces.Space, path: tuple[str | int, ...]) -> Iterator[GroupSource]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, child in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from _leaves(child, (*path, key))
    elif isinstance(space, spaces.Discrete):
        yield GroupSource(path, (), choices=list(range(space.start, space.start + space.n)))
    elif isinstance(space, spaces.Box | spaces.MultiBinary | spaces.MultiDiscrete):
        yield GroupSource(path, [int(length) for length in space.shape], image=_image(space))
    else:
        raise SkillstackError(f"Observations in {space} are not supported.")


def _image(space: spaces.Space) -> list[int] | None:
    shape = [int(length) for length in space.shape or ()]
    if len(shape) == 2:
        shape = [1, *shape]
    elif len(shape) == 3 and shape[-1] <= MAX_CHANNELS:
        shape = [shape[-1], *shape[:2]]
    is_image = space.dtype == np.uint8 and len(shape) == 3 and min(shape[1:]) >= MIN_SIDE
    return shape if is_image else None


def _cut(whole: GroupSource, groups: Mapping[str, Selection]) -> dict[str, GroupSource]:
    sources, rest = {}, set(range(whole.size))
    for name, indices in groups.items():
        listed = isinstance(indices, Sequence) and len(indices) > 0
        if not listed or any(type(index) is not int for index in indices):
            raise SkillstackError(
                f"{_setting(name)} must be a list of observation entries, such as [0,1], "
                f"not {indices!r}."
            )
        chosen = [int(index) for index in indices]
        if not all(-whole.size <= index < whole.size for index in chosen):
            raise SkillstackError(
                f"{_setting(name)}={chosen} is out of range: the observation has {whole.size} "
                f"entries, 0 to {whole.size - 1}."
            )
        chosen = [index % whole.size for index in chosen]
        if len(set(chosen)) < len(chosen):
            raise SkillstackError(f"{_setting(name)}={list(indices)} names an entry twice.")
        sources[name] = replace(whole, indices=chosen)
        rest -= set(chosen)
    if not sources:
        return {"body": whole}
    return {"body": replace(whole, indices=sorted(rest)), **sources} if rest else sources


def _rename(
    leaves: dict[str, GroupSource], groups: Mapping[str, Selection]
) -> dict[str, GroupSource]:
    made, rest = {}, {key: set(range(source.size)) for key, source in leaves.items()}
    for name, selection in groups.items():
        cut = re.fullmatch(r"(.+)\[(\d*):(\d*)\]", str(selection))
        key = cut[1] if cut else selection
        if not isinstance(key, str) or key not in leaves:
            raise SkillstackError(
                f"{_setting(name)}={selection} must name one of this observation's parts: "
                f"{', '.join(leaves)}.{suggestion(str(key), leaves)}"
            )
        source = leaves[key]
        entries = range(int(cut[2] or 0), int(cut[3] or source.size)) if cut else range(source.size)
        if cut and source.image:
            raise SkillstackError(f"{_setting(name)}={selection} cannot cut an image.")
        if cut and (source.choices or not entries or entries.stop > source.size):
            found = "is a Discrete" if source.choices else f"has {source.size} entries"
            raise SkillstackError(f"{_setting(name)}={selection} is out of range: {key} {found}.")
        made[name] = _keeping(source, entries)
        rest[key] -= set(entries)
    kept = {key: _keeping(leaves[key], entries) for key, entries in rest.items() if entries}
    if taken := sorted(kept.keys() & groups.keys()):
        raise SkillstackError(f"{_setting(taken[0])}: the observation already has that group.")
    return kept | made


def _keeping(source: GroupSource, entries: Collection[int]) -> GroupSource:
    return source if len(entries) == source.size else replace(source, indices=sorted(entries))


def _setting(group: str) -> str:
    return "env.position" if group == "position" else f"env.groups.{group}"
