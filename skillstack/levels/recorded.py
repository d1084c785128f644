"""Transitions that a level did not make itself: a data set beside its replay."""

from collections.abc import Collection
from typing import Any, Protocol

import torch
from tensordict import TensorDict
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.spaces import Space
from skillstack.core.transitions import NO_TRANSITION, SIDES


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


class Recorded:
    """`rows` as a bottom level stores its own. They have no commands, so each gets a random one.

    A serial number s below NO_TRANSITION stands for the row -2 - s.
    """

    def __init__(self, rows: Rows, groups: Collection[str], commands: Space, action_scale: float):
        self.rows, self.groups, self.commands, self.action_scale = (
            rows,
            groups,
            commands,
            action_scale,
        )
        has = rows.take(torch.zeros(1, dtype=torch.long))["observation"]
        if missing := [name for name in groups if name not in has]:
            raise SkillstackError(
                f"The data lack the group '{missing[0]}'. They have {', '.join(has)}."
            )

    def sample(self, count: int, length: int = 1) -> TensorDict:
        """[length, count], as `Replay.sample` gives them before any reward."""
        indices, valid = windows_from(self.rows, torch.randint(len(self.rows), (count,)), length)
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
