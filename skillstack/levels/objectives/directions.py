"""What METRA, LSD, CSD and CSF have in common: a skill is a direction in a learned space."""

from abc import abstractmethod

import torch
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core import distributed
from skillstack.core.errors import check_switches
from skillstack.core.finite_check import FiniteCheck
from skillstack.core.groups import Groups
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.core.spaces import Discrete, Space
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.skills import SkillDiscovery, whitening
from skillstack.levels.part import Metrics
from skillstack.levels.shared import Shared
from skillstack.world_models.representation import ActAtRandom, Representation


def direction(skill: Tensor, space: Space) -> Tensor:
    """z itself or, for a discrete skill, the vector that is 1 at its index and sums to 0."""
    if isinstance(space, Discrete):
        return (space.size * skill - 1) / (space.size - 1)
    return skill


def alignment(change: Tensor, skill: Tensor, space: Space) -> Tensor:
    """(φ(s') - φ(s))·z."""
    return (change * direction(skill, space)).sum(-1)


class DirectionalSkills(SkillDiscovery):
    """The intrinsic reward is (φ(s') - φ(s))·z. The methods differ in what keeps φ from growing.

    With `spread`, the changes of φ are whitened in the reward, as in DADS. Otherwise an axis that
    no skill uses yet shrinks until it gives no reward.
    """

    covariance: Tensor  # of recent changes of φ

    def __init__(
        self,
        interface: Interface,
        representation: Representation,
        *,
        spread: bool,
        scale: Schedule,
        batch_size: int,
        recent_rows: int,
        updates_per_step: float,
        relabel_fraction: float,
    ):
        super().__init__(
            interface,
            representation.groups,
            batch_size=batch_size,
            recent_rows=recent_rows,
            updates_per_step=updates_per_step,
            relabel_fraction=relabel_fraction,
        )
        check_switches(spread=spread)
        self.representation, self.spread = representation, spread
        self.register_buffer("covariance", torch.zeros(self.skills.size, self.skills.size))
        self.scale = Scheduled("scale", scale)
        self.finite_check = FiniteCheck(
            f"{type(self).__name__}'s reward is not finite: its representation has diverged."
        )

    def shared(self) -> Shared:
        return Shared(representation=self.representation)

    def calibrate(self, act_at_random: ActAtRandom) -> None:
        self.representation.calibrate(act_at_random)

    def embed(self, observation: Groups) -> Tensor:
        return self.representation(observation)

    def reward(self, rows: TensorDict) -> Tensor:
        way = self.representation.way(rows["observation"], rows["next_observation"])
        reward = alignment(way, rows["command"], self.skills)
        return self.scale.value * self.finite_check.require_finite(reward)

    @abstractmethod
    def _ascend(self, reward: Tensor, change: Tensor, rows: TensorDict) -> Metrics:
        """One gradient step for φ, given the mean of Δφ·z and each transition's Δφ."""

    def _observe(self, rows: TensorDict) -> None:
        """What comes before each gradient step."""
        self.representation.observe(rows["observation"], rows["next_observation"])

    def fit(self, rows: TensorDict) -> Metrics:
        self._observe(rows)
        change = self.embed(rows["next_observation"]) - self.embed(rows["observation"])
        reward = alignment(change, rows["command"], self.skills).mean()
        metrics = self._ascend(reward, change, rows)
        change = change.detach()
        self.covariance.lerp_(distributed.mean(change.T @ change / len(change)), 0.05)
        if self.spread:
            self.representation.gains = whitening(self.covariance, self.skills.rank)
        else:  # it may have been loaded from a run that had it on
            nn.init.eye_(self.representation.gains)
        return {"raw_reward": reward.detach(), "step_length": change.norm(dim=-1).mean()} | metrics
