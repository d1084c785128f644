"""What the objectives that discover skills have in common."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import torch
from tensordict import TensorDict
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.groups import join
from skillstack.core.schedules import LearningRate
from skillstack.core.settings import (
    BatchSize,
    Count,
    Few,
    Fraction,
    Names,
    Settings,
    Size,
    takes_settings,
)
from skillstack.core.transitions import with_next_observations
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.coverage import dimensions_used, distances
from skillstack.levels.objectives.objective import Objective, Outcomes
from skillstack.levels.pace import Pace, UpdatesPerStep
from skillstack.levels.part import Metrics
from skillstack.levels.replay import Replay
from skillstack.networks.eigen import main_axes
from skillstack.networks.vision import Vision

# The standard deviation that the spread gives the skills' effects along each axis.
SPREAD_STD = 0.87
CANDIDATE_SKILLS = 16


@dataclass(frozen=True)
class SkillFitting(Settings):
    batch_size: BatchSize = 256
    recent_rows: Count = 20_000
    """Its model is fitted to so many of the newest transitions."""
    updates_per_step: UpdatesPerStep = 0.008
    """For each environment step."""
    relabel_fraction: Fraction = 0.5
    """The share of an off-policy learner's samples that get a new skill."""


@dataclass(frozen=True)
class SkillNetwork(Settings):
    observations: Names = None
    """The groups that it reads. By default, all that it can."""
    width: Size = 128
    depth: Few = 2
    learning_rate: LearningRate = 1e-3


@dataclass(frozen=True)
class SeeingNetwork(SkillNetwork):
    vision: Vision = Vision()


def whitening(covariance: Tensor, rank: int) -> Tensor:
    """W = SPREAD_STD * U diag(lambda)^(-1/2) U', over the `rank` main axes U of `covariance`.

    Skills can span no more axes than their space has. Whitening further would amplify noise.
    """
    variances, axes = main_axes(covariance, rank)
    gains = SPREAD_STD * (variances + 1e-4 * variances[-1] + 1e-12).rsqrt()
    return (axes * gains) @ axes.T


def by_entry(groups: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """[episodes, size] for each name, to [episodes] for each name and index."""
    return {
        name + f"[{index}]" * (values.shape[1] > 1): each
        for name, values in groups.items()
        for index, each in enumerate(values.T)
    }


def skill_size(objective: Objective, interface: Interface) -> int:
    if interface.command.size == 0:
        name = type(objective).__name__
        raise SkillstackError(f"{name} needs a level with a command space: the skills.")
    return interface.command.size


class SkillDiscovery(Objective):
    """The base of an objective that discovers skills with no reward. Define `reward` and `fit`.

    It calls `fit` on batches of the newest `recent_rows` transitions, `updates_per_step` times for
    each environment step. For an off-policy learner, it gives `relabel_fraction` of each sampled
    batch new skills from the skill prior. It logs `raw_reward`, and adds the skills' distances to
    an evaluation's metrics.

    groups: the observation groups that the objective reads, from `interface.groups`.
    """

    @takes_settings
    def __init__(self, interface: Interface, groups: Mapping[str, int], fitting: SkillFitting):
        super().__init__(groups)
        skill_size(self, interface)
        self.skills, self.pace = interface.command, Pace(fitting.updates_per_step)
        self.batch_size, self.recent_rows = fitting.batch_size, fitting.recent_rows
        self.relabel_fraction = fitting.relabel_fraction if interface.learner.off_policy else 0.0

    @abstractmethod
    def fit(self, batch: TensorDict) -> Metrics:
        """One update of the objective's model, on transitions under the skills that made them."""

    def learn(self, replay: Replay, steps: int) -> Metrics:
        if not (updates := self.pace.advance(steps)):
            return {}
        for _ in range(updates):
            batch = with_next_observations(replay.sample_recent(self.batch_size, self.recent_rows))
            metrics = self.fit(batch if len(replay) else self._with_inferred_skills(batch))
        if "raw_reward" not in metrics:
            metrics = metrics | {"raw_reward": self.reward(batch).detach().mean()}
        return metrics

    @torch.no_grad()
    def _with_inferred_skills(self, batch: TensorDict) -> TensorDict:
        """No skill made a data set's transitions. Each is put down to the one that it rewards most.

        With `fit`, that is hard expectation-maximisation.
        """
        skills = self.skills.sweep(CANDIDATE_SKILLS).to(batch["command"].device)
        tried = batch.expand(len(skills), *batch.shape).copy()
        tried["command"] = skills[:, None].expand(-1, len(batch), -1)
        return batch.set("command", skills[self.reward(tried).argmax(0)])

    def relabel(self, windows: TensorDict, replay: Replay) -> Tensor:
        return self.redraw(windows["command"])

    def redraw(self, skills: Tensor) -> Tensor:
        """`skills`, [..., batch, size], with `relabel_fraction` of them drawn anew."""
        # Windows are drawn independently, so the first ones are as good a choice as any.
        skills = skills.clone()
        count = round(self.relabel_fraction * skills.shape[-2])
        skills[..., :count, :] = self.skills.sample(count, device=skills.device)
        return skills

    def effects(self, outcomes: Outcomes) -> dict[str, Tensor]:
        names = self.path_groups(outcomes.first.keys())
        return by_entry({f"change in {x}": outcomes.last[x] - outcomes.first[x] for x in names})

    def summarize(self, outcomes: Outcomes) -> dict[str, float]:
        if not (names := self.path_groups(outcomes.first.keys())):
            return {}
        metrics = distances(join(outcomes.last, names) - join(outcomes.first, names))
        effects = torch.stack(list(self.effects(outcomes).values()), dim=-1)
        if self.skills.rank > 2 and len(effects) >= 3 * (self.skills.size + effects.shape[1]):
            metrics["dimensions"] = dimensions_used(outcomes.commands, effects)
        return metrics
