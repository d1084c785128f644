"""Exploration bonuses. With a negative `scale`, each keeps a policy near what is known instead."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated

import torch
from annotated_types import Ge, Le
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core.groups import join
from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import LearningRate, Scheduled
from skillstack.core.settings import BatchSize, Few, Names, NotNegative, Size, takes_settings
from skillstack.core.transitions import SIDES
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.objective import Objective, Scaled
from skillstack.levels.pace import LEARNER_GROUP, Pace, UpdatesPerStep
from skillstack.levels.part import Metrics
from skillstack.levels.replay import Replay
from skillstack.networks.blocks import plain_mlp
from skillstack.networks.ensemble import Ensemble
from skillstack.networks.normalizers import Normalizer

FEATURES = 32  # of RND's random network
MOST_SLOWNESS = 8.0  # or an entry that only drifts would be all that counts


@dataclass(frozen=True)
class BonusSettings(Scaled):
    observations: Names = None
    """The groups that it reads. By default, all vectors."""
    width: Size = 128
    learning_rate: LearningRate = 1e-3
    batch_size: BatchSize = 256
    updates_per_step: UpdatesPerStep = 0.03
    """For each environment step."""


@dataclass(frozen=True)
class RNDSettings(BonusSettings):
    slowness: Annotated[NotNegative, Le(8)] = 0.0
    """Each entry of s' is weighted by (std(s) / std(s' - s)) to this power. Above 0, what changes
    slowly, such as a body's height or speed, counts for more than the flailing of its limbs."""


@dataclass(frozen=True)
class DisagreementSettings(BonusSettings):
    members: Annotated[Few, Ge(2)] = 4


class Bonus(Objective):
    """r = scale * log(1 + u / mean u), for a novelty u whose mean is over replay.

    The logarithm keeps a learner from chasing the states that only its world model believes in.
    """

    optimizer: Optimizer

    def __init__(self, interface: Interface, settings: BonusSettings):
        super().__init__(interface.vector_inputs(settings.observations))
        self.size, self.batch_size = sum(self.groups.values()), settings.batch_size
        self.pace, self.scale = (
            Pace(settings.updates_per_step, 0, LEARNER_GROUP),
            Scheduled(settings.scale),
        )
        self.normalizer, self.typical = Normalizer(self.size), Normalizer(1, rate=0.05)

    @abstractmethod
    def novelty(self, batch: TensorDict) -> Tensor: ...

    @abstractmethod
    def loss(self, batch: TensorDict) -> Tensor: ...

    def observe(self, batch: TensorDict) -> None:
        self.normalizer.update(join(batch["next_observation"], self.groups))

    def reward(self, batch: TensorDict) -> Tensor:
        share = self.novelty(batch) / self.typical.mean.clamp(min=1e-8)
        return self.scale.value * share.log1p() * (self.typical.count > 0)

    def learn(self, replay: Replay, steps: int) -> Metrics:
        if not (updates := self.pace.advance(steps)):
            return {}
        batches = replay.sample_recent(updates * self.batch_size, len(replay)).view(updates, -1)
        for batch in batches.unbind(0):
            self.optimizer.step(loss := self.loss(batch))
        with torch.no_grad():
            self.typical.update(novelty := self.novelty(batches[0]))
        return {"loss": loss.detach(), "novelty": novelty.mean()}

    def _change(self, batch: TensorDict) -> Tensor:
        before, after = (join(batch[side], self.groups) for side in SIDES)
        return after - before


class RND(Bonus):
    """Random network distillation (Burda et al. 2019): u = ‖f(s') - g(s')‖².

    g is a fixed random network, and f is fitted to it on replay.
    """

    @takes_settings
    def __init__(self, interface: Interface, settings: RNDSettings):
        super().__init__(interface, settings)
        self.slowness = settings.slowness
        if self.slowness:
            self.change_normalizer = Normalizer(self.size)
        self.target, self.network = (
            plain_mlp(self.size, settings.width, depth, FEATURES, nn.ReLU) for depth in (1, 2)
        )
        nn.init.orthogonal_(self.target[-1].weight)  # type: ignore[arg-type]
        self.target.requires_grad_(False)
        self.optimizer = Optimizer(
            "RND network", [(self.network.parameters(), 1)], settings.learning_rate
        )

    def observe(self, batch: TensorDict) -> None:
        super().observe(batch)
        if self.slowness:
            self.change_normalizer.update(self._change(batch))

    def novelty(self, batch: TensorDict) -> Tensor:
        seen = self.normalizer(join(batch["next_observation"], self.groups))
        if self.slowness:
            ratios = self.normalizer.std / self.change_normalizer.std
            weights = ratios.clamp(max=MOST_SLOWNESS) ** self.slowness
            seen = seen * weights / weights.square().mean().sqrt()
        return (self.network(seen) - self.target(seen)).square().mean(-1)

    def loss(self, batch: TensorDict) -> Tensor:
        return self.novelty(batch).mean()


class Disagreement(Bonus):
    """u is the variance, over an ensemble, of the predicted s' - s (Pathak et al. 2019).

    Unlike a prediction's error, it falls with more data even where the dynamics are random.
    """

    @takes_settings
    def __init__(self, interface: Interface, settings: DisagreementSettings):
        super().__init__(interface, settings)
        inputs = self.size + interface.action.size
        self.ensemble = Ensemble(settings.members, inputs, settings.width, 2, self.size)
        self.change_normalizer = Normalizer(self.size)
        self.optimizer = Optimizer(
            "ensemble", [(self.ensemble.parameters(), 1)], settings.learning_rate
        )

    def observe(self, batch: TensorDict) -> None:
        super().observe(batch)
        self.change_normalizer.update(self._change(batch))

    def novelty(self, batch: TensorDict) -> Tensor:
        predictions = self._predictions(batch)
        return (predictions - predictions.mean(0)).square().mean((0, -1))

    def loss(self, batch: TensorDict) -> Tensor:
        return (
            (self._predictions(batch) - self.change_normalizer(self._change(batch))).square().mean()
        )

    def _predictions(self, batch: TensorDict) -> Tensor:
        seen = self.normalizer(join(batch["observation"], self.groups))
        return self.ensemble(torch.cat([seen, batch["action"]], dim=-1))
