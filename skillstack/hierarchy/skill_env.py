"""A trained stack as a Gymnasium environment whose actions are its top level's commands."""

import copy
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, cast

import gymnasium
import numpy as np
import torch
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from skillstack.core.errors import SkillstackError
from skillstack.core.randomness import seeded
from skillstack.core.spaces import Discrete, Goals, Space
from skillstack.envs.adapters.instances import SUCCESS_KEYS
from skillstack.envs.frames import FrameStack
from skillstack.envs.vec_env import Step
from skillstack.hierarchy.control import ABOVE_TOP, Control
from skillstack.hierarchy.policy import Policy
from skillstack.levels.termination import Termination


def _gymnasium_space(space: Space) -> gymnasium.Space:
    if isinstance(space, Discrete):
        return gymnasium.spaces.Discrete(space.size)
    if isinstance(space, Goals):
        return gymnasium.spaces.Box(*np.array([space.low, space.high], dtype=np.float32))
    return gymnasium.spaces.Box(-1, 1, (space.size,))


class _Instance(gymnasium.Wrapper):
    """Gathers the moves that a `_Driver` makes. `step` hands them over as one."""

    def __init__(self, env: gymnasium.Env, driver: "_Driver"):
        super().__init__(env)
        driver.spaces.check_same_actions(env.action_space)
        self._driver, self._frames = driver, FrameStack(driver.spaces.images)
        self.action_space, self.running = _gymnasium_space(driver.commands), False
        self.random = np.random.default_rng()  # for the stack's planners
        self.memories: dict[int, torch.Tensor] = {}  # of the recurrent levels, by depth
        self._moves: list[tuple[Any, Any, bool, bool, dict[str, Any]]] = []

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self.groups = self._frames.restart(self._driver.read(observation))
        self.running, self.memories = True, {}
        if seed is not None:
            self.random = np.random.default_rng(seed)
        return observation, info

    def move(self, action: np.ndarray) -> None:
        self._moves.append(self.env.step(action))
        observation, _, terminated, truncated, _ = self._moves[-1]
        self.groups = self._frames.push(self._driver.read(observation))
        self.running = not (terminated or truncated)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._moves:
            raise gymnasium.error.ResetNeeded("No episode is running: call reset first.")
        observations, rewards, terminations, truncations, infos = zip(*self._moves, strict=True)
        self._moves = []
        info = {**infos[-1], "duration": len(infos)}
        for key in SUCCESS_KEYS:
            if any(key in each for each in infos):
                info[key] = any(each.get(key) for each in infos)
        return observations[-1], float(sum(rewards)), terminations[-1], truncations[-1], info


class _Driver:
    def __init__(self, policy: Policy, control_interval: int | None, task: str | None):
        self.task = policy.stack.task_index(task)
        self.spaces, self.commands = policy.stack.spaces, policy.stack.top.interface.command
        if policy.stack.command_groups or self.commands.size == 0:
            raise SkillstackError("This stack's top level takes no command, so it has no skills.")
        self.levels = list(policy.stack.levels.values())
        if control_interval is not None:
            top = self.levels[0] = copy.copy(self.levels[0])  # it shares the weights
            top.termination = Termination(control_interval)

    def wrap(self, env: gymnasium.Env) -> _Instance:
        return _Instance(env, self)

    def read(self, observation: Any) -> dict[str, torch.Tensor]:
        return self.spaces.to_groups(observation, self.task)

    def run(self, instances: Sequence[_Instance], commands: Any) -> None:
        """Move each running environment until the top level releases it, all in one batch."""
        given = self.commands.from_user(torch.tensor(np.asarray(commands, dtype=np.float32)))
        held = self.commands.project(given).reshape(len(instances), -1)
        chosen = [index for index, instance in enumerate(instances) if instance.running]
        if not chosen:
            return
        instances, held = [instances[index] for index in chosen], held[chosen]
        control = Control(self.levels, len(instances), training=False)
        recurrent = {d: carry for d, carry in enumerate(control.carries) if carry.remembers_episode}
        for index, instance in enumerate(instances):
            for depth, memory in instance.memories.items():
                recurrent[depth].memory[index] = memory
        busy, no = torch.ones(len(instances), dtype=torch.bool), torch.zeros(len(instances)).bool()
        groups = self._observe(instances)
        with seeded(int(instances[0].random.integers(2**32))):
            while busy.any():
                actions = self.spaces.to_native(control.decide(groups, held))
                for index in busy.nonzero()[:, 0].tolist():
                    instances[index].move(actions[index])
                    instances[index].memories = {
                        d: c.memory[index].clone() for d, c in recurrent.items()
                    }
                groups = self._observe(instances)
                ended = torch.tensor([not instance.running for instance in instances])
                control.advance(Step(groups, no.float(), ended, no, no, busy, groups))
                busy = control.turn != ABOVE_TOP

    def _observe(self, envs: Sequence[_Instance]) -> dict[str, torch.Tensor]:
        each = [instance.groups for instance in envs]
        return {name: torch.cat([groups[name] for groups in each]) for name in each[0]}


class SkillEnv(_Instance, RecordConstructorArgs):
    """`env` with `policy` inside. A step lasts until the top level gives control back.

    The reward is the plain sum of `env`'s, and `info["duration"]` counts its steps.
    control_interval: hold each command for so many of the top level's decisions, whatever it was
    trained with. An arrival at a goal or the episode's end still cuts that short.
    task: as for `Policy.act`.
    """

    def __init__(
        self,
        env: gymnasium.Env,
        policy: Policy,
        control_interval: int | None = None,
        *,
        task: str | None = None,
    ):
        _Instance.__init__(self, env, _Driver(policy, control_interval, task))
        RecordConstructorArgs.__init__(
            self,
            policy=policy,
            control_interval=control_interval,
            task=task,
            _disable_deepcopy=True,
        )

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._driver.run([self], [action])
        return super().step(action)


class SkillVectorEnv(SyncVectorEnv):
    """As a `SyncVectorEnv` of `SkillEnv`s, but the stack acts for all environments in one batch.

    It takes functions that make single environments, because an environment that has given control
    back must wait for the others, and a vector environment cannot step only some.
    """

    def __init__(
        self,
        env_fns: Iterable[Callable[[], gymnasium.Env]],
        policy: Policy,
        control_interval: int | None = None,
        *,
        task: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ):
        self._driver = driver = _Driver(policy, control_interval, task)
        makers = [partial(lambda make: driver.wrap(make()), make) for make in env_fns]
        super().__init__(makers, autoreset_mode=autoreset_mode)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        self._driver.run(cast(list[_Instance], self.envs), actions)
        return super().step(actions)
