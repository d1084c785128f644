"""The two encoders in whose space DADS can learn: its learner's, or that of a planner above."""

from dataclasses import dataclass, replace
from typing import Annotated

import torch
import torch.nn.functional as F
from annotated_types import Le
from torch import Tensor, nn

from skillstack.core.errors import SkillstackError
from skillstack.core.groups import Groups, join
from skillstack.core.settings import Names, Natural, Settings, Size, takes_settings
from skillstack.levels.interface import USE_TDMPC2, Interface
from skillstack.networks.blocks import mlp
from skillstack.networks.inputs import Inputs
from skillstack.networks.normalizers import Normalizer
from skillstack.networks.vision import Vision
from skillstack.world_models.skill_encoder import SkillEncoder


@dataclass(frozen=True)
class LearnerEncoderSettings(Settings):
    context_size: Natural = 0
    """So many of its dimensions are only given to the skill model, and not predicted."""


@dataclass(frozen=True)
class PlannerEncoderSettings(Settings):
    observations: Names = None
    """The groups that it reads. By default, all."""
    state_size: Size = 2
    """The dimensions whose change the skill model predicts."""
    context_size: Annotated[Natural, Le(16_384)] = 4
    """Those that it is only given, and that a plan holds fixed."""
    width: Size = 64
    vision: Vision = Vision()


class LearnerEncoder(SkillEncoder):
    """The latent state of the level's own TD-MPC2. Its last `context_size` dimensions are
    context."""

    @takes_settings
    def __init__(self, interface: Interface, settings: LearnerEncoderSettings):
        encoder, context_size = interface.learner.encoder, settings.context_size
        if encoder is None:
            raise SkillstackError(f"This needs a learner that has an encoder. {USE_TDMPC2}")
        if context_size % encoder.simplex_size or context_size >= encoder.latent_size:
            raise SkillstackError(
                f"context_size ({context_size}) must be a multiple of the learner's simplex_size "
                f"({encoder.simplex_size}), and less than its latent_size ({encoder.latent_size})."
            )
        super().__init__(encoder.groups, encoder.latent_size - context_size, context_size)
        self._encode = encoder.forward  # not a submodule: the learner saves and trains it
        self._simplex_size = encoder.simplex_size
        self._sizes = [
            size // encoder.simplex_size for size in (*self.state.values(), context_size)
        ]

    def split(self, observation: Groups) -> tuple[Tensor, Tensor]:
        simplices = self._encode(observation).unflatten(-1, (self._simplex_size, -1))
        state, context = simplices.split(self._sizes, dim=-1)
        return state.flatten(-2), context.flatten(-2)


class PlannerEncoder(SkillEncoder):
    """An encoder that the planner above trains, to predict its reward.

    It is stored with the skills, which mean nothing without it, and is frozen with them.
    """

    @takes_settings
    def __init__(self, interface: Interface, settings: PlannerEncoderSettings):
        state_size, context_size, width = settings.state_size, settings.context_size, settings.width
        super().__init__(interface.inputs(settings.observations), state_size, context_size)
        # A shift between an observation and the next would be taken for motion.
        self.inputs = Inputs(self.groups, 0, interface.images, replace(settings.vision, shift=0))
        self._sizes = [state_size, context_size]
        self.network = mlp(self.inputs.size, width, sum(self._sizes), depth=1, zero_output=True)
        # A random projection gives the skills something to vary before the planner has learned.
        self.linear = nn.Linear(self.inputs.size, sum(self._sizes), bias=False)
        nn.init.orthogonal_(self.linear.weight)

    def observe(self, observation: Groups) -> None:
        self.inputs.observe(observation)

    def split(self, observation: Groups) -> tuple[Tensor, Tensor]:
        inputs = self.inputs(observation)
        state, context = (self.linear(inputs) + self.network(inputs)).split(self._sizes, dim=-1)
        return state, context


class SlowPlannerEncoder(PlannerEncoder):
    """A `PlannerEncoder` whose state starts as a projection of the dimensions that change slowly.

    On a legged body, a step moves the position by a hundredth of its range, and each joint by much
    of its own. A plain random projection is then all gait, and skills that vary it go nowhere. So,
    in the spirit of slow feature analysis (Wiskott and Sejnowski 2002), the state's linear term
    weighs each standardised dimension x by (std x / std Δx)^2, and the context's takes those that
    no decision changes, such as a goal. The planner trains both from there.

    Random weights may project x and y onto almost the same line, and skills then never learn to
    go across it. So the weights start near a repeated identity matrix, which keeps neighbouring
    dimensions apart.
    """

    @takes_settings
    def __init__(self, interface: Interface, settings: PlannerEncoderSettings):
        super().__init__(interface, settings)
        interface.vectors(self.groups)
        self.change_normalizer = Normalizer(self.inputs.size)
        columns = torch.arange(self.inputs.size)
        identities = torch.cat([torch.eye(n)[:, columns % n] for n in self._sizes if n])
        with torch.no_grad():
            self.linear.weight.lerp_(identities, 0.4)

    def observe_change(self, observation: Groups, next_observation: Groups) -> None:
        before, after = (join(each, self.groups) for each in (observation, next_observation))
        self.change_normalizer.update(after - before)

    def split(self, observation: Groups) -> tuple[Tensor, Tensor]:
        inputs, change = self.inputs(observation), self.change_normalizer.variance
        slowness = torch.where(change > 0, self.inputs.normalizer.variance / change, 0)
        weights = slowness / slowness.max().clamp(min=1e-12), (change == 0).float()
        parts = self.network(inputs).split(self._sizes, -1), self.linear.weight.split(self._sizes)
        state, context = (
            learned + F.linear(inputs, matrix * weight)
            for learned, matrix, weight in zip(*parts, weights, strict=True)
        )
        return state, context
