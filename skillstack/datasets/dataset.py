"""A data set as a level's read-only replay."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from torch import Tensor

from skillstack.core.errors import SkillstackError, located
from skillstack.core.groups import Groups
from skillstack.core.transitions import NO_TRANSITION, SIDES
from skillstack.datasets.column import chunks
from skillstack.datasets.episodes import Episodes
from skillstack.datasets.npz import npz_provenance, read_npz
from skillstack.datasets.provenance import Provenance
from skillstack.envs.observations import nested
from skillstack.envs.spaces import EnvSpaces
from skillstack.levels.recorded import Rows

BEYOND_BOUNDS = 0.05  # the share of an action's range by which a recorded one may exceed it


def data_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    for folder in (path / "data", path):
        if (folder / "metadata.json").is_file():
            return [
                folder / "metadata.json",
                *sorted(x for x in folder.rglob("*") if x.suffix in (".hdf5", ".arrow")),
            ]
    raise SkillstackError(
        f"There is no data set at {path}. Give a Minari folder, an npz in OGBench's "
        "layout, or a run."
    )


def _is_npz(path: Path) -> bool:
    return path.is_file() and path.suffix not in (".json", ".hdf5")


def read_provenance(path: Path) -> Provenance:
    first = data_files(path)[0]
    with located(f"The data set {path}"):
        if _is_npz(path):
            return npz_provenance(path)
        from skillstack.datasets.minari_files import minari_provenance  # an extra

        return minari_provenance(first.parent)


def read_episodes(path: Path) -> Episodes:
    first = data_files(path)[0]
    with located(f"The data set {path}"):
        if _is_npz(path):
            episodes = read_npz(path)
        else:
            from skillstack.datasets.minari_files import read_minari  # an extra

            episodes = read_minari(first.parent)
        if episodes.last.all():
            raise SkillstackError("Each of its rows ends a trajectory, so it holds no transition.")
    return episodes


def action_space_of(episodes: Episodes) -> gymnasium.Space:
    """Where the file does not say: from -1 to 1 if that holds them all, or else their range."""
    if episodes.action_space is not None:
        return episodes.action_space
    low, high = _action_range(episodes)
    if not low.shape:
        return gymnasium.spaces.Discrete(int(high - low) + 1, start=int(low))
    if max(-low.min(), high.max()) <= 1:
        return gymnasium.spaces.Box(-1, 1, low.shape)
    room = 0.1 * (high - low) + 1e-3  # for what a later data set does
    return gymnasium.spaces.Box((low - room).astype(np.float32), (high + room).astype(np.float32))


def _action_range(episodes: Episodes) -> tuple[np.ndarray, np.ndarray]:
    pieces = (episodes.actions[each] for each in chunks(len(episodes.actions)))
    lows, highs = zip(*((each.min(0), each.max(0)) for each in pieces), strict=True)
    return np.min(lows, 0), np.max(highs, 0)


class FileRows:
    """Of `episodes`, as an environment with `spaces` would have given them."""

    def __init__(self, episodes: Episodes, spaces: EnvSpaces, check_bounds: bool = True):
        self.episodes, self.spaces = episodes, spaces
        self.has_rewards = episodes.rewards is not None
        self._starts = np.flatnonzero(~episodes.last).astype(np.uint32)
        if spaces.images or spaces.tasks:
            raise SkillstackError("A data set cannot yet stand for images, or for env.tasks.")
        for source in spaces.sources.values():
            column = episodes.observations.get(tuple(source.path))
            if column is None or math.prod(column.shape) != math.prod(source.shape):
                has = ", ".join(
                    f"{'.'.join(map(str, x)) or 'an array'} of shape {y.shape}"
                    for x, y in episodes.observations.items()
                )
                raise SkillstackError(
                    f"The environment's {source.name} has the shape "
                    f"{tuple(source.shape)}, and its observations are {has}."
                )
        native = spaces.native_action
        if math.prod(episodes.actions.shape) != math.prod(native.shape or ()):
            raise SkillstackError(
                f"Its actions have the shape {episodes.actions.shape}, and the "
                f"environment's are {native}."
            )
        ends = np.stack(_action_range(episodes))
        if check_bounds and not spaces.holds(ends, BEYOND_BOUNDS):
            raise SkillstackError(
                f"Its actions go from {ends.min():.3g} to {ends.max():.3g}, and the "
                f"environment's are {native}."
            )

    def __len__(self) -> int:
        return len(self._starts)

    def take(self, indices: Tensor) -> dict[str, Any]:
        own, rows = self.episodes, self._starts[indices.numpy()].astype(np.int64)
        shapes = {tuple(each.path): each.shape for each in self.spaces.sources.values()}
        both = {
            x: own.observations[x][np.r_[rows, rows + 1]].reshape(-1, *shape)
            for x, shape in shapes.items()
        }
        groups = self.spaces.read(nested(both))
        rewards = (
            np.full(len(rows), np.nan, np.float32) if own.rewards is None else own.rewards[rows]
        )
        return {
            "observation": {name: each[: len(rows)] for name, each in groups.items()},
            "next_observation": {name: each[len(rows) :] for name, each in groups.items()},
            "action": self.spaces.from_native(own.actions[rows]),
            "env_reward": torch.from_numpy(rewards),
            "terminated": torch.from_numpy(own.terminated[rows]),
            "truncated": torch.from_numpy(own.last[rows + 1] & ~own.terminated[rows]),
        }

    def successors(self, indices: Tensor) -> Tensor:
        ends = self.episodes.last[self._starts[indices.numpy()] + 1]
        return (indices + 1).masked_fill(torch.from_numpy(ends), NO_TRANSITION)


class ReplayRows:
    """Of the replay that a run's bottom level has stored. state: that replay's training state."""

    has_rewards = True

    def __init__(self, state: dict[str, Any], action_scale: float):
        self._rows, self._successors, self._scale = state["rows"], state["successor"], action_scale

    def __len__(self) -> int:
        return len(self._successors)

    def take(self, indices: Tensor) -> dict[str, Any]:
        rows = self._rows
        found = {side: {x: each[indices] for x, each in rows[side].items()} for side in SIDES}
        own = {key: rows[key][indices] for key in ("env_reward", "terminated", "truncated")}
        return found | own | {"action": self._scale * rows["action"][indices]}

    def successors(self, indices: Tensor) -> Tensor:
        return self._successors[indices]


class Rewarded:
    """`rows` with other rewards. reward: of s, the action and s', or None if they are unknown."""

    def __init__(self, rows: Rows, reward: Callable[[Groups, Tensor, Groups], Tensor] | None):
        self._rows, self.has_rewards = rows, reward is not None
        self.rewards = torch.full((len(rows),), torch.nan)
        for indices in map(torch.from_numpy, chunks(len(rows) * self.has_rewards)):
            assert reward is not None
            batch = rows.take(indices)
            self.rewards[indices] = reward(
                batch["observation"], batch["action"], batch["next_observation"]
            )

    def __len__(self) -> int:
        return len(self._rows)

    def take(self, indices: Tensor) -> dict[str, Any]:
        return self._rows.take(indices) | {"env_reward": self.rewards[indices]}

    def successors(self, indices: Tensor) -> Tensor:
        return self._rows.successors(indices)
