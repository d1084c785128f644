"""The level's own world model, as a planner's model of what skills do."""

from dataclasses import dataclass

import torch
from torch import Tensor

from skillstack.core.groups import Groups
from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import LearningRate
from skillstack.core.settings import BatchSize, Few, Names, Settings, Size, takes_settings
from skillstack.levels.interface import Interface
from skillstack.levels.learners.dynamics.protocol import SkillDynamics
from skillstack.levels.pace import Pace, UpdatesPerStep
from skillstack.levels.part import Metrics
from skillstack.levels.replay import Replay
from skillstack.world_models.model import Model, ModelShape, Prediction


@dataclass(frozen=True)
class LearnedDynamicsSettings(Settings):
    observations: Names = None
    """The groups that it predicts. By default, all but images."""
    hide: Names = ("position", "goal")
    """Of those, the ones that it does not read. With the position, it can learn walls."""
    width: Size = 128
    depth: Few = 2
    learning_rate: LearningRate = 1e-3
    batch_size: BatchSize = 256
    updates_per_step: UpdatesPerStep = 0.1
    """For each environment step."""


class LearnedDynamics(SkillDynamics):
    """Fits a `Model` to the level's transitions, each of which is a whole command of the level
    below. It needs nothing of that level, so it serves any skills."""

    model: Model

    @takes_settings
    def __init__(self, interface: Interface, settings: LearnedDynamicsSettings):
        groups = interface.vector_inputs(settings.observations)
        super().__init__(groups, predicted=groups)
        inputs, sizes = interface.inputs(groups, settings.hide), (settings.width, settings.depth)
        shape = ModelShape(inputs, groups, interface.action.size, *sizes, norm_gains=True)
        self.borrow(model=interface.world_model(shape, groups))
        trained = [(self.model.parameters(), 1)]
        self.optimizer = Optimizer("skill dynamics", trained, settings.learning_rate)
        self.batch_size, self.pace = settings.batch_size, Pace(settings.updates_per_step)

    def predict(self, observation: Groups, skill: Tensor) -> Prediction:
        return self.model(observation, skill)

    def learn(self, replay: Replay, steps: int) -> Metrics:
        metrics: Metrics = {}
        for _ in range(self.pace.advance(steps)):
            batch = replay.sample_recent(self.batch_size, replay.capacity)
            losses = self.model.losses(batch.to(self.model.linear.weight.device))
            self.optimizer.step(torch.stack(list(losses.values())).sum())
            metrics["dynamics_loss"] = losses["model_loss"].detach()
            metrics["failure_loss"] = losses["termination_loss"].detach()
        return metrics
