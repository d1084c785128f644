"""The one step of a task, for any number of copies on any back end."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import torch
from torch import Tensor

from skillstack.core.constants import constant
from skillstack.envs.tasks.task import SceneTask, Start
from skillstack.sim.backends.simulator import Simulator
from skillstack.sim.scene import State


class Starts(NamedTuple):
    """How a batch of episodes begins."""

    qpos: Tensor
    qvel: Tensor
    draws: dict[str, Tensor]
    fields: dict[str, Tensor]  # of MuJoCo's model, where it is randomised

    def take(self, indices: Tensor) -> "Starts":
        draws, fields = (
            {x: named[x][indices] for x in named} for named in (self.draws, self.fields)
        )
        return Starts(self.qpos[indices], self.qvel[indices], draws, fields)

    def put(self, indices: Tensor, new: "Starts") -> None:
        self.qpos[indices], self.qvel[indices] = new.qpos, new.qvel
        for name, values in (self.draws | self.fields).items():
            values[indices] = (new.draws | new.fields)[name]


class StepResult(NamedTuple):
    reward: Tensor
    terms: Tensor  # of the reward, with their weights: [num_envs, len(TaskStep.term_names)]
    terminated: Tensor
    success: Tensor | None


class TaskStep:
    """`task` in each of the simulator's copies. It leaves time limits and resets to its caller."""

    draws: dict[str, Tensor]  # of the episodes under way
    term_names: list[str]

    def __init__(self, task: SceneTask, simulator: Simulator):
        self.task, self.simulator = task, simulator
        count = len(simulator.state.qpos)
        starts = self.draw([np.random.default_rng(0)])
        self.draws = {name: each.repeat(count, 1) for name, each in starts.draws.items()}
        state = simulator.state
        self.term_names = list(task.outcome(state, state, self.draws).terms)
        self._weights = np.array([task.weights.get(name, 1.0) for name in self.term_names])

    def spaces(self) -> tuple[gymnasium.spaces.Dict, gymnasium.spaces.Box]:
        """Of one copy."""
        groups: dict[str, gymnasium.Space] = {
            name: gymnasium.spaces.Box(-np.inf, np.inf, tuple(each.shape[1:]))
            for name, each in self.observe().items()
        }
        return gymnasium.spaces.Dict(groups), gymnasium.spaces.Box(
            -1, 1, (self.task.action_size or self.task.scene.model.nu,)
        )

    @property
    def metadata(self) -> dict[str, Any]:
        task = self.task
        return task.metadata | {
            "render_fps": round(1 / task.scene.dt),
            "max_episode_steps": task.time_limit,
            "goal_tolerance": task.tolerance,
            "push_seconds": task.randomization and task.randomization.push_seconds,
        }

    def draw(self, randoms: Sequence[np.random.Generator], after: Any = None) -> Starts:
        """One start from each. after: the copies whose episodes they follow, if they do."""
        starts = (
            map(self.task.draw_start, randoms) if after is None else map(self._next, randoms, after)
        )
        qpos, qvel, draws = zip(*starts, strict=True)
        fields = [self._fields(each) for each in draws]
        return Starts(self._batch(qpos), self._batch(qvel), *map(self._batches, (draws, fields)))

    def start(self, where: Tensor, starts: Starts) -> None:
        """starts: one for every copy, of which those of the mask `where` are taken."""
        if starts.fields:
            self.simulator.vary(where, starts.fields)
        self.simulator.reset(where, starts.qpos, starts.qvel)
        self.draws = {
            x: starts.draws[x].where(where[:, None], old) for x, old in self.draws.items()
        }

    def restore(self, draws: dict[str, Tensor]) -> None:
        """Take the draws of stored episodes, and with them their models."""
        self.draws = draws
        if self.task.randomization is not None:
            fields = [self._fields({"randomization": x}) for x in draws["randomization"].numpy()]
            self.simulator.vary(torch.ones(len(fields), dtype=torch.bool), self._batches(fields))

    def __call__(self, actions: Tensor) -> StepResult:
        task, state = self.task, self.simulator.state
        before, controls = state.copy(), task.controls(state, self.draws, actions)
        if task.randomization is not None:
            push = task.randomization.push(
                task.scene.dt, state.seconds, self.draws["randomization"]
            )
            task.scene.entities["robot"].qvel(state)[:, :2] += push
        self.simulator.step(controls)
        terms, terminated, success = task.outcome(before, self.simulator.state, self.draws)
        weighted = torch.stack(list(terms.values()), dim=-1) * constant(self._weights, state.qpos)
        return StepResult(task.reward(weighted), weighted, terminated, success)

    def observe(self) -> dict[str, Tensor]:
        """Copies, in single precision."""
        groups = self.task.observe(self.simulator.state, self.draws)
        return {name: values.to(torch.float32, copy=True) for name, values in groups.items()}

    def _next(self, random: np.random.Generator, copy: int) -> Start:
        last = State(*(each[copy] for each in self.simulator.state))
        return self.task.draw_next(random, last, {x: each[copy] for x, each in self.draws.items()})

    def _fields(self, draws: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        if (randomization := self.task.randomization) is None:
            return {}
        varied = randomization.fields(self.task.scene.model, draws["randomization"])
        return self.simulator.with_derived(varied)

    def _batch(self, arrays: Sequence[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.stack(arrays)).to(self.simulator.state.qpos)

    def _batches(self, named: Sequence[Mapping[str, np.ndarray]]) -> dict[str, Tensor]:
        return {name: self._batch([each[name] for each in named]) for name in named[0]}
