"""The return, length and success of training episodes, and the terms of their rewards."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from skillstack.envs.vec_env import Step
from skillstack.levels.part import Metrics

MAX_UNREPORTED_STEPS = 2000


class EpisodeStatistics:
    """task: each environment's index in `tasks`."""

    def __init__(self, tasks: Sequence[str], task: Tensor):
        self._tasks, self._task = tasks, task
        # Of the episodes under way: the return, the length, and whether it has had a success.
        self.totals = torch.zeros(3, len(task), device=task.device)
        self._unreported: list[tuple[Tensor, Tensor]] = []
        self._term_sums: dict[str, Any] = {}  # for each environment, since the last report
        self._moves = torch.zeros_like(task)  # the steps in those

    def add(self, step: Step, length: Tensor | int, terms: Mapping[str, Any]) -> None:
        """length: of the step, in those of the simulator."""
        for name, values in terms.items():
            if not name.startswith("_"):  # Gymnasium's mask of the environments that gave it
                self._term_sums[name] = self._term_sums.get(name, 0) + values
        if terms:
            self._moves = self._moves + step.moved
        lengths = step.moved if isinstance(length, int) and length == 1 else length * step.moved
        self.totals = self.totals + torch.stack([step.reward, lengths, step.success])
        if not (ended := step.ended).is_cpu or ended.any():
            self._unreported.append((ended, self.totals))
            self.totals = self.totals.masked_fill(ended, 0)

    @property
    def is_full(self) -> bool:
        return len(self._unreported) >= MAX_UNREPORTED_STEPS

    def report(self, with_success: bool) -> Metrics:
        """A value for each episode that has ended since the last call. It waits for the device."""
        steps, self._unreported = self._unreported, []
        if not steps:
            return {}
        ended, totals = (torch.cat(each, dim=-1) for each in zip(*steps, strict=True))
        if not ended.any():
            return {}
        returns, lengths, successes = totals[:, ended]
        metrics = {"episode/return": returns, "episode/length": lengths}
        if with_success:
            metrics["episode/success"] = successes.clamp(max=1)
        for index, name in enumerate(self._tasks):
            if len(own := returns[self._task.repeat(len(steps))[ended] == index]):
                metrics[f"episode/return/{name}"] = own
        for name, sums in self._term_sums.items():  # each one's mean in a step
            metrics[f"reward/{name}"] = (torch.as_tensor(sums).sum() / self._moves.sum()).float()
        self._term_sums, self._moves = {}, torch.zeros_like(self._moves)
        return metrics
