"""What METRA, LSD, CSD and CSF have in common: a skill is a direction in a learned space."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Annotated

import torch
from annotated_types import Le
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core import distributed
from skillstack.core.finite_check import FiniteCheck
from skillstack.core.groups import Groups
from skillstack.core.schedules import Scheduled
from skillstack.core.settings import Count, NotNegative, Positive, Settings
from skillstack.core.spaces import Discrete, Space
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.objective import Scaled
from skillstack.levels.objectives.skills import (
    SeeingNetwork,
    SkillDiscovery,
    SkillFitting,
    SkillNetwork,
    whitening,
)
from skillstack.levels.offers import ObjectiveOffer
from skillstack.levels.part import Metrics
from skillstack.networks.inputs import Inputs
from skillstack.world_models.representation import (
    ActAtRandom,
    Representation,
    TemporalRepresentation,
)


@dataclass(frozen=True)
class DirectionalSettings(SkillFitting, Scaled):
    spread: bool = True
    """The remedy for collapse. False gives the paper's reward."""


@dataclass(frozen=True)
class CalibratedNetwork(SkillNetwork):
    calibration_steps: Annotated[Count, Le(10_000_000)] = 5000
    """Of random actions, before training. Their deviations are the state's units."""


@dataclass(frozen=True)
class Constraint(Settings):
    initial_dual: Positive = 30.0
    """The Lagrange multiplier: the weight of the constraint on how far φ moves in a decision."""
    dual_rate_factor: NotNegative = 10.0
    """On the learning rate, for the logarithm of that weight."""
    slack: Positive = 1e-3


def direction(skill: Tensor, space: Space) -> Tensor:
    """z itself or, for a discrete skill, the vector that is 1 at its index and sums to 0."""
    if isinstance(space, Discrete):
        return (space.size * skill - 1) / (space.size - 1)
    return skill


def alignment(change: Tensor, skill: Tensor, space: Space) -> Tensor:
    """(φ(s') - φ(s))·z."""
    return (change * direction(skill, space)).sum(-1)


def temporal_representation(
    interface: Interface, network: SeeingNetwork, size: int
) -> TemporalRepresentation:
    # A shift between an observation and the next would be taken for motion.
    groups, vision = interface.inputs(network.observations), replace(network.vision, shift=0)
    inputs = Inputs(groups, 0, interface.images, vision)
    return TemporalRepresentation(inputs, network.width, network.depth, size)


class DirectionalSkills(SkillDiscovery):
    """The intrinsic reward is (φ(s') - φ(s))·z. The methods differ in what keeps φ from growing.

    With `spread`, the changes of φ are whitened in the reward, as in DADS. Otherwise an axis that
    no skill uses yet shrinks until it gives no reward.
    """

    covariance: Tensor  # of recent changes of φ

    def __init__(
        self, interface: Interface, representation: Representation, settings: DirectionalSettings
    ):
        super().__init__(interface, representation.groups, settings)
        self.representation, self.spread = representation, settings.spread
        self.register_buffer("covariance", torch.zeros(self.skills.size, self.skills.size))
        self.scale = Scheduled(settings.scale)
        self.finite_check = FiniteCheck(
            f"{type(self).__name__}'s reward is not finite: its representation has diverged."
        )

    def offer(self) -> ObjectiveOffer:
        return ObjectiveOffer(representation=self.representation)

    def calibrate(self, act_at_random: ActAtRandom) -> None:
        self.representation.calibrate(act_at_random)

    def embed(self, observation: Groups) -> Tensor:
        return self.representation(observation)

    def reward(self, batch: TensorDict) -> Tensor:
        way = self.representation.way(batch["observation"], batch["next_observation"])
        reward = alignment(way, batch["command"], self.skills)
        return self.scale.value * self.finite_check.require_finite(reward)

    @abstractmethod
    def _ascend(self, reward: Tensor, change: Tensor, batch: TensorDict) -> Metrics:
        """One gradient step for φ, given the mean of Δφ·z and each transition's Δφ."""

    def _observe(self, batch: TensorDict) -> None:
        """What comes before each gradient step."""
        self.representation.observe(batch["observation"], batch["next_observation"])

    def fit(self, batch: TensorDict) -> Metrics:
        self._observe(batch)
        change = self.embed(batch["next_observation"]) - self.embed(batch["observation"])
        reward = alignment(change, batch["command"], self.skills).mean()
        metrics = self._ascend(reward, change, batch)
        change = change.detach()
        self.covariance.lerp_(distributed.mean(change.T @ change / len(change)), 0.05)
        if self.spread:
            self.representation.gains = whitening(self.covariance, self.skills.rank)
        else:  # it may have been loaded from a run that had it on
            nn.init.eye_(self.representation.gains)
        return {"raw_reward": reward.detach(), "step_length": change.norm(dim=-1).mean()} | metrics
