"""Transitions that a level did not make itself: a data set beside its replay."""

import math
from collections.abc import Collection
from typing import Any, Protocol

import torch
from tensordict import TensorDict
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.spaces import Space
from skillstack.core.transitions import NO_TRANSITION, SIDES

BEST_SHARE = 0.1
MOST_RANKED = 300_000  # steps, spread evenly over a larger data set


class Rows(Protocol):
    """Transitions by their indices, with actions as members of the environment's action space."""

    has_rewards: bool

    def __len__(self) -> int: ...

    def take(self, indices: Tensor) -> dict[str, Any]:
        """observation, next_observation, action, env_reward, terminated and truncated."""

    def successors(self, indices: Tensor) -> Tensor:
        """The next transition of each one's episode, or NO_TRANSITION."""


def windows_from(rows: Rows, starts: Tensor, length: int) -> tuple[Tensor, Tensor]:
    """Their indices, and where they have not run out: both [length, count]."""
    indices, valid = [starts], [torch.ones_like(starts, dtype=torch.bool)]
    for _ in range(length - 1):
        successors = rows.successors(indices[-1])
        valid.append(successors != NO_TRANSITION)
        indices.append(successors.where(valid[-1], indices[-1]))
    return torch.stack(indices), torch.stack(valid)


def _after_the_best(rows: Rows) -> Tensor:
    """The successors of the best-rewarded steps, or none if the rewards are equal or unknown."""
    indices = torch.arange(0, len(rows), math.ceil(len(rows) / MOST_RANKED))
    rewards = rows.take(indices)["env_reward"]
    best = (rewards >= rewards.quantile(1 - BEST_SHARE)) & (rewards > rewards.min())
    successors = rows.successors(indices[best])
    return successors[successors != NO_TRANSITION]


class Recorded:
    """`rows` as a bottom level stores its own. They have no commands, so each gets a random one.

    focus: the share of samples that start just after one of the best-rewarded tenth of the steps.
    To choose those steps themselves would teach a model that chance is kind.

    A serial number s below NO_TRANSITION stands for the row -2 - s.
    """

    def __init__(
        self,
        rows: Rows,
        groups: Collection[str],
        commands: Space,
        action_scale: float,
        focus: float = 0.0,
    ):
        self.rows, self.groups, self.commands = rows, groups, commands
        self.action_scale, self.focus = action_scale, focus
        self._favoured = _after_the_best(rows) if focus else torch.zeros(0)
        has = rows.take(torch.zeros(1, dtype=torch.long))["observation"]
        if missing := [name for name in groups if name not in has]:
            raise SkillstackError(
                f"The data lack the group '{missing[0]}'. They have {', '.join(has)}."
            )

    def sample(self, count: int, length: int = 1) -> TensorDict:
        """[length, count], as `Replay.sample` gives them before any reward."""
        starts = torch.randint(len(self.rows), (count,))
        if len(self._favoured):
            favoured = self._favoured[torch.randint(len(self._favoured), (count,))]
            starts = favoured.where(torch.rand(count) < self.focus, starts)
        indices, valid = windows_from(self.rows, starts, length)
        return self._at(indices).set("valid", valid)

    def later(self, serials: Tensor, most: int) -> TensorDict:
        indices, valid = windows_from(self.rows, -2 - serials.cpu(), most)
        return self._at(indices.gather(0, (torch.rand(1, len(serials)) * valid.sum(0)).long()))[0]

    def _at(self, indices: Tensor) -> TensorDict:
        found, no = (
            self.rows.take(indices.flatten()),
            torch.zeros(indices.numel(), dtype=torch.bool),
        )
        found |= {side: {name: found[side][name] for name in self.groups} for side in SIDES}
        found |= {
            "action": found["action"] / self.action_scale,
            "command": self.commands.sample(indices.shape[1]).repeat(len(indices), 1),
            "duration": torch.ones_like(no, dtype=torch.long),
            "released": found["terminated"] | found["truncated"],
            "success": no,
            "serial": -2 - indices.flatten(),
        }
        return TensorDict(found, no.shape).view(*indices.shape)
