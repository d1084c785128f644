"""Groups that come in `reset`'s info and last for the episode, as OGBench's goal does."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from skillstack.core.errors import SkillstackError
from skillstack.envs.observations import Selection


class InfoGroup(NamedTuple):
    """info[key][start:stop]. Its fields are stored with a run."""

    key: str
    start: int
    stop: int

    @property
    def size(self) -> int:
        return self.stop - self.start

    def __str__(self) -> str:
        return f"info[{self.key!r}][{self.start}:{self.stop}]"

    def read(self, info: Mapping[str, Any], num_envs: int) -> np.ndarray:
        """[num_envs, size], from a vector environment's info."""
        if self.key not in info:
            raise SkillstackError(f"A group is {self}, but reset's info has no '{self.key}'.")
        values = np.asarray(info[self.key], np.float32).reshape(num_envs, -1)
        if values.shape[1] < self.stop:
            raise SkillstackError(f"{self} is out of range: there are {values.shape[1]} entries.")
        return values[:, self.start : self.stop]


def info_groups(groups: Mapping[str, Selection]) -> dict[str, InfoGroup]:
    """Those of `env.groups` that are written as info.KEY[START:STOP]."""
    found = {}
    for name, selection in groups.items():
        if str(selection).startswith("info."):
            match = re.fullmatch(r"info\.(\w+)\[(\d*):(\d+)\]", str(selection))
            if match is None or int(match[2] or 0) >= int(match[3]):
                raise SkillstackError(
                    f"env.groups.{name}={selection} needs a range, as in info.goal[0:2]."
                )
            found[name] = InfoGroup(match[1], int(match[2] or 0), int(match[3]))
    return found
