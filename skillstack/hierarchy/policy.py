"""A trained stack, to be used in the user's own loop."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.randomness import derive_seed, seeded
from skillstack.core.spaces import Sphere
from skillstack.envs.frames import FrameStack
from skillstack.envs.vec_env import Step
from skillstack.hierarchy.control import Control
from skillstack.hierarchy.stack import Hierarchy


class Policy:
    """Acts as `stack` does in evaluation. Each `act` is taken to follow from the one before."""

    _restarting: Tensor  # the environments that were reset since the last `act`

    def __init__(self, stack: Hierarchy):
        read = stack.acting_groups.union(*(x.release_groups for x in stack.top.objectives.values()))
        sources = {name: each for name, each in stack.spaces.sources.items() if name in read}
        self._spaces = replace(stack.spaces, sources=sources or stack.spaces.sources)
        self.stack, self._frames = stack, FrameStack(self._spaces.images)
        self.reset()

    def reset(self, instances: ArrayLike | None = None, *, seed: int = 0) -> None:
        """Start an episode: for everything, or for a batch's `instances`.

        instances: a mask of booleans, or indices.

        Planning draws random numbers. After a full reset, the same `seed` and observations give
        the same actions.
        """
        if instances is None:
            self._control: Control | None = None
            self._seed, self._calls = seed, 0
        elif self._control is not None and (given := _array(instances)).size:
            self._restarting[_selected(given, len(self._restarting))] = True

    def act(
        self,
        observation: Any,
        command: ArrayLike | None = None,
        *,
        task: str | Sequence[str] | None = None,
    ) -> Any:
        """The action, in the environment's units, for one observation or for a batch of them.

        It is a NumPy array, or for an observation on a GPU, a tensor there.

        command: what the top level takes, for all environments or one for each. A discrete command
        is an index. Left out, commands are drawn from the prior as in training. A stack that
        reads a group from `reset`'s info, such as OGBench's goal, takes that group here.
        task: for a stack trained on `env.tasks`, a name for all environments or one for each.
        """
        spaces = self._spaces
        groups = spaces.to_groups(observation, self.stack.task_index(task))
        first = next(iter(groups.values()))
        count, no = len(first), first.new_zeros(len(first), dtype=torch.bool)
        if spaces.from_info and self.stack.command_groups:
            groups |= self._info_groups(command, count, first.device)
            command = None
        commands = None if command is None else self._commands(command, count)
        with seeded(derive_seed(self._seed, self._calls)):
            if self._control is None or self._control.num_envs != count:
                self._control = Control(self.stack.levels.values(), count, False, first.device)
                groups = self._frames.restart(groups)
            else:
                restarting = self._restarting.to(first.device)
                self._frames.push(groups)
                groups = self._frames.restart(groups, restarting)
                self._control.advance(Step(groups, no.float(), no, no, no, ~restarting, groups))
            members = self._control.decide(groups, commands)
        actions = spaces.to_native(members) if first.is_cpu else spaces.to_native_tensor(members)
        self._restarting = torch.zeros(count, dtype=torch.bool)
        self._calls += 1
        return actions if spaces.is_batch(observation) else actions[0]

    def _info_groups(
        self, command: ArrayLike | None, count: int, device: torch.device
    ) -> dict[str, Tensor]:
        names, groups = zip(*self.stack.command_groups.items(), strict=True)
        sizes = [each.size for each in groups]
        values = torch.tensor(_array(() if command is None else command).astype(np.float32))
        shapes = [(*batch, sum(sizes)) for batch in [(), (1,), (count,)]]
        if values.shape not in shapes or not values.isfinite().all():
            raise SkillstackError(
                f"This stack needs command={' joined to '.join(map(str, groups))}, from the "
                f"environment's reset: {sum(sizes)} finite numbers, for all observations or "
                "for each."
            )
        return dict(zip(names, values.to(device).expand(count, -1).split(sizes, 1), strict=True))

    def _commands(self, command: ArrayLike, count: int) -> Tensor:
        space = self.stack.top.interface.command
        if space.size == 0:
            raise SkillstackError("This stack's top level takes no command.")
        vectors = space.from_user(torch.tensor(_array(command).astype(np.float32)))
        if vectors.shape[:-1] not in ((), (1,), (count,)):
            raise SkillstackError(f"Got {len(vectors)} commands for {count} observations.")
        if isinstance(space, Sphere) and not space.standing and not vectors.any(-1).all():
            raise SkillstackError(
                f"A command for {space} is a direction, and a vector of zeros has none."
            )
        return space.project(vectors).expand(count, -1)


def _array(values: Any) -> np.ndarray:
    return values.numpy(force=True) if isinstance(values, Tensor) else np.asarray(values)


def _selected(envs: np.ndarray, count: int) -> Tensor:
    if envs.dtype == bool and envs.size == count:
        return torch.tensor(envs.flatten())
    if 1 < count == envs.size and np.isin(envs, [0, 1]).all():
        raise SkillstackError(
            f"reset({envs.tolist()}) could be a mask or indices. Give a mask as booleans, "
            "and for all of the batch a mask of True."
        )
    is_index = np.issubdtype(envs.dtype, np.integer)
    if not is_index or not ((-count <= envs) & (envs < count)).all():
        raise SkillstackError(
            f"reset takes a mask of {count} booleans, or indices from 0 to {count - 1}, not "
            f"{envs.tolist()}."
        )
    return torch.tensor(envs.flatten(), dtype=torch.long)
