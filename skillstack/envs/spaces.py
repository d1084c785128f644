"""An environment's spaces as the stack sees them, and the way back to its own units."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import gymnasium
import numpy as np
import torch
from torch import Tensor

from skillstack.envs.observations import Selection, Source, find_sources
from skillstack.errors import SkillstackError, check_counts
from skillstack.networks.vision import Image
from skillstack.spaces import Box, Discrete, MultiDiscrete, Space

NativeAction = gymnasium.spaces.Box | gymnasium.spaces.Discrete | gymnasium.spaces.MultiDiscrete


@dataclass(frozen=True)
class EnvSpaces:
    """Stored with a run, so that a policy loads without its environment's code."""

    sources: Mapping[str, Source]
    native_action: NativeAction
    tasks: tuple[str, ...] = ()
    frames: int = 1  # in the stack of each image

    @classmethod
    def of(
        cls,
        observation: gymnasium.Space,
        action: gymnasium.Space,
        groups: Mapping[str, Selection],
        tasks: Sequence[str] = (),
        frames: int = 1,
    ) -> "EnvSpaces":
        check_counts(**{"env.frames": frames})
        action = _binary_as_choices(action)
        if not isinstance(action, NativeAction):
            raise SkillstackError(
                "Actions must be a Box, a Discrete, a MultiDiscrete or a MultiBinary, not "
                f"{action}."
            )
        if isinstance(action, gymnasium.spaces.Box) and not (
            action.is_bounded() and np.issubdtype(action.dtype, np.floating)
        ):
            raise SkillstackError(
                f"A Box of actions needs floats with finite bounds, not {action}."
            )
        sources = find_sources(observation, groups)
        if tasks and "task" in sources:
            raise SkillstackError("env.tasks makes a group `task`, and the observation has one.")
        return cls(sources, action, tuple(tasks), frames)

    @property
    def groups(self) -> dict[str, int]:
        sizes = {name: source.size for name, source in self.sources.items()}
        sizes |= {name: math.prod(image) for name, image in self.images.items()}
        return sizes | ({"task": len(self.tasks)} if self.tasks else {})

    @property
    def images(self) -> dict[str, Image]:
        return {
            n: Image(self.frames, *each.image) for n, each in self.sources.items() if each.image
        }

    @property
    def action(self) -> Space:
        if isinstance(self.native_action, gymnasium.spaces.Discrete):
            return Discrete(int(self.native_action.n))
        if isinstance(self.native_action, gymnasium.spaces.MultiDiscrete):
            return MultiDiscrete(self.native_action.nvec.flatten().tolist())
        return Box(math.prod(self.native_action.shape))

    def check_same_actions(self, space: gymnasium.Space) -> None:
        """A policy acts in shares of the bounds that it was trained with."""
        trained, now = self.native_action, _binary_as_choices(space)
        if isinstance(trained, gymnasium.spaces.Box) and isinstance(now, gymnasium.spaces.Box):
            bounds = [trained.low, trained.high], [now.low, now.high]
            same = trained.shape == now.shape and np.allclose(*bounds, atol=0)
        else:
            same = trained == now
        if not same:
            raise SkillstackError(
                f"The environment's actions have changed since training: they were {trained} and "
                f"are {space}."
            )

    def to_groups(self, observation: Any, task: Tensor | int = 0) -> dict[str, Tensor]:
        """An image is one frame. task: an index into `tasks`, for all instances or for each."""
        groups = {name: source.read(observation) for name, source in self.sources.items()}
        if self.tasks:
            instances = len(next(iter(groups.values())))
            groups["task"] = torch.eye(len(self.tasks))[torch.as_tensor(task).expand(instances)]
        return groups

    def is_batch(self, observation: Any) -> bool:
        source = next(iter(self.sources.values()))
        return source.find(observation).ndim > len(source.shape)

    def to_native(self, actions: Tensor) -> np.ndarray:
        """Members of `action`, [instances, size], as the environment takes them."""
        return self.native_tensor(actions.double()).numpy().astype(self.native_action.dtype)

    def native_tensor(self, actions: Tensor) -> Tensor:
        space = self.native_action
        if isinstance(space, gymnasium.spaces.Discrete):
            return actions.argmax(-1) + int(space.start)
        if isinstance(space, gymnasium.spaces.MultiDiscrete):
            indices = MultiDiscrete(space.nvec.flatten().tolist()).indices(actions)
            return indices.reshape(-1, *space.shape) + torch.tensor(space.start)
        share = (actions.reshape(-1, *space.shape) + 1) / 2
        low, high = (torch.tensor(each, dtype=actions.dtype) for each in (space.low, space.high))
        return low * (1 - share) + high * share

    def to_json(self) -> dict[str, Any]:
        space = self.native_action
        action: dict[str, Any]
        if isinstance(space, gymnasium.spaces.Discrete):
            action = {"n": int(space.n), "start": int(space.start)}
        elif isinstance(space, gymnasium.spaces.MultiDiscrete):
            choices = {"nvec": space.nvec.tolist(), "start": space.start.tolist()}
            action = choices | {"dtype": str(space.dtype)}
        else:
            action = {
                "low": space.low.tolist(),
                "high": space.high.tolist(),
                "dtype": str(space.dtype),
            }
        sources = {name: asdict(source) for name, source in self.sources.items()}
        return {
            "observation": sources,
            "action": action,
            "tasks": list(self.tasks),
            "frames": self.frames,
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "EnvSpaces":
        sources = {name: Source(**fields) for name, fields in stored["observation"].items()}
        action, tasks = stored["action"], tuple(stored["tasks"])
        space: NativeAction
        if "n" in action:
            space = gymnasium.spaces.Discrete(action["n"], start=action["start"])
        elif "nvec" in action:
            space = gymnasium.spaces.MultiDiscrete(**action)
        else:
            low, high = (np.array(action[key], dtype=action["dtype"]) for key in ("low", "high"))
            space = gymnasium.spaces.Box(low, high, dtype=low.dtype.type)
        return cls(sources, space, tasks, stored["frames"])


def _binary_as_choices(space: gymnasium.Space) -> gymnasium.Space:
    if isinstance(space, gymnasium.spaces.MultiBinary):
        return gymnasium.spaces.MultiDiscrete(np.full(space.shape, 2), dtype=np.int8)
    return space
