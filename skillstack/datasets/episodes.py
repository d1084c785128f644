"""Episodes end to end, in an environment's own units, whatever file they came from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import gymnasium
import numpy as np

from skillstack.core.errors import SkillstackError
from skillstack.datasets.column import Column

Keys: TypeAlias = tuple[str | int, ...]  # through Dict and Tuple spaces


@dataclass(frozen=True)
class Episodes:
    """Row i is an observation and, unless it is the `last` of its episode, the step after it."""

    observation_space: gymnasium.Space
    action_space: gymnasium.Space | None  # None if the file does not say
    observations: dict[Keys, Column]
    actions: Column
    rewards: np.ndarray | None
    terminated: np.ndarray
    last: np.ndarray


def from_episodes(
    episodes: Iterable[Mapping[str, Any]],
    observation_space: gymnasium.Space,
    action_space: gymnasium.Space,
) -> Episodes:
    """Each has Minari's fields, and so one more observation than actions."""
    columns: dict[Any, Column] = {}
    rewards, terminated, last = [], [], []
    for number, episode in enumerate(episodes):
        if not (steps := len(episode["rewards"])):
            continue
        actions = np.asarray(episode["actions"])
        arrays: dict[Any, np.ndarray] = {
            **leaves(episode["observations"]),
            "actions": np.concatenate([actions, actions[-1:]]),
        }
        if {len(episode["terminations"]) + 1, *map(len, arrays.values())} != {steps + 1}:
            raise SkillstackError(
                f"Its episode {number} has {steps} rewards, so it needs as many actions and "
                "terminations, and one more observation."
            )
        if episode["terminations"][:-1].any():
            raise SkillstackError(f"Its episode {number} goes on after a termination.")
        check_finite("rewards", episode["rewards"], f"episode {number}, step")
        for key, rows in arrays.items():
            name = "actions" if key == "actions" else "observations"
            columns[key] = columns[key] if key in columns else as_column(name, rows)
            check_finite(name, rows, f"episode {number}, step")
            if rows.shape[1:] != columns[key].shape:
                raise SkillstackError(f"The shape of its {name} changes in episode {number}.")
            columns[key].append(rows)
        rewards.append(np.r_[episode["rewards"], 0].astype(np.float32))
        terminated.append(np.r_[episode["terminations"], 0] > 0)
        last.append(np.arange(steps + 1) == steps)
    if not last:
        raise SkillstackError("It has no steps.")
    taken, ends = columns.pop("actions"), (np.concatenate(terminated), np.concatenate(last))
    return Episodes(observation_space, action_space, columns, taken, np.concatenate(rewards), *ends)


def as_column(name: str, example: np.ndarray) -> Column:
    if example.dtype.kind not in "biuf":
        raise SkillstackError(
            f"Its {name} must be numbers, and they are of the type {example.dtype}."
        )
    return Column(
        example.shape[1:], np.dtype(np.float32) if example.dtype.kind == "f" else example.dtype
    )


def check_finite(name: str, rows: np.ndarray, unit: str, first: int = 0) -> None:
    """unit, first: what a row is called in the file, and the first one's number there."""
    with np.errstate(over="ignore"):
        finite = np.isfinite(rows.astype(np.float32)).reshape(len(rows), -1).all(1)
    if not finite.all():
        raise SkillstackError(
            f"Its {name} are not finite, first in {unit} {first + finite.argmin()}."
        )


def leaves(node: Any, path: Keys = ()) -> dict[Keys, np.ndarray]:
    """The arrays of an observation, by their paths."""
    if not isinstance(node, dict | tuple):
        return {path: np.asarray(node)}
    children = node.items() if isinstance(node, dict) else enumerate(node)
    return {x: each for key, child in children for x, each in leaves(child, (*path, key)).items()}
