"""What a level needs from each of its objectives."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import torch
from tensordict import TensorDict
from torch import Tensor

from skillstack.core.groups import Groups
from skillstack.core.schedules import Schedule
from skillstack.core.settings import Number, Settings
from skillstack.levels.offers import ObjectiveOffer
from skillstack.levels.part import Part
from skillstack.levels.replay import Replay
from skillstack.world_models.representation import ActAtRandom

# What an objective keeps track of through a training episode. Each tensor starts at zero.
EpisodeState: TypeAlias = dict[str, Tensor]


@dataclass(frozen=True)
class Scaled(Settings):
    scale: Schedule[Number] = 1.0
    """Its weight among the level's objectives."""


class Outcomes(NamedTuple):
    """Of episodes that each held one command: observations, and the commands."""

    first: Groups
    last: Groups
    mean: Groups
    commands: Tensor


class Objective(Part, ABC):
    """A reward function r(s, a, s', command), evaluated whenever a batch is sampled.

    A level's reward is the sum of its objectives'. Only `reward` must be defined. levels/level.py
    gives the order of the other hooks.
    """

    # The groups that `releases` reads.
    release_groups: Collection[str] = ()

    @abstractmethod
    def reward(self, batch: TensorDict) -> Tensor:
        """A reward for each transition. It changes neither the transitions nor the objective."""

    def relabel(self, windows: TensorDict, replay: Replay) -> Tensor:
        """The commands to learn sampled windows under, off policy: [length, count, size]."""
        return windows["command"]

    def releases(self, observation: Groups, command: Tensor) -> Tensor:
        """Whether a decision that has led to `observation` gives control back."""
        return command.new_zeros(command.shape[:-1], dtype=torch.bool)

    def offer(self) -> ObjectiveOffer:
        return ObjectiveOffer()

    def begin_run(self) -> None:
        """Its schedules have started again, though it may have been trained before."""

    def calibrate(self, act_at_random: ActAtRandom) -> None:
        """Before training, measure what is needed of the observations under random actions."""

    def initial_episode_state(self) -> EpisodeState:
        """Its state at the start of a training episode, such as AMP's previous frames: zeros."""
        return {}

    def on_transition(self, transitions: TensorDict, state: EpisodeState) -> EpisodeState:
        """Update that state after each step. It may add keys to `transitions`, which are stored."""
        return state

    def embed(self, observation: Groups) -> Tensor | None:
        """Observations in the space that it has learned, if it has one, for `play` to show."""
        return None

    def path_groups(self, present: Collection[str]) -> list[str]:
        """Those of the groups `present` by which to measure and draw where episodes go."""
        return ["position"] if "position" in present else []

    def effects(self, outcomes: Outcomes) -> dict[str, Tensor]:
        """If it discovers skills: by name, what each episode did that they vary, [episodes]."""
        return {}

    def summarize(self, outcomes: Outcomes) -> dict[str, float]:
        """Metrics for an evaluation."""
        return {}

    def concern(self) -> str | None:
        """What the user should be warned of now, if anything."""
        return None
