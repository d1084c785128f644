"""Going where the command says, with hindsight relabelling (Andrychowicz et al. 2017)."""

from dataclasses import dataclass

from tensordict import TensorDict
from torch import Tensor

from skillstack.core.groups import Groups, join
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.core.settings import (
    Fraction,
    Many,
    Names,
    Number,
    Positive,
    Settings,
    takes_settings,
)
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.objective import Objective, Outcomes
from skillstack.levels.offers import ObjectiveOffer
from skillstack.levels.replay import Replay


@dataclass(frozen=True)
class GoalSettings(Settings):
    features: Names = ("position",)
    """The groups that a goal is a value of, in the order of its entries."""
    tolerance: Positive = 0.5
    """Within this distance, the level has arrived and gives control back."""
    arrival_reward: Schedule[Number] = 1.0
    """For each decision that ends there."""
    progress_weight: Schedule[Number] = 1.0
    """For each unit of distance gained. 0 gives a sparse reward."""
    relabel_fraction: Fraction = 0.5
    """The share of an off-policy learner's samples whose goal becomes a place that was reached."""
    lookahead: Many = 20
    """Within so many decisions, under the same command."""


class Goal(Objective):
    """r = progress_weight * (d(s, g) - d(s', g)) + arrival_reward * [d(s', g) ≤ tolerance].

    The command is the goal g, and d is the distance of the `features` from it. On arrival the level
    gives control back.
    """

    @takes_settings
    def __init__(self, interface: Interface, settings: GoalSettings):
        super().__init__(interface.vectors(settings.features))
        self.settings, self.release_groups = settings, self.groups
        self.goals = interface.goals_for(self.groups)
        self.arrival_reward = Scheduled(settings.arrival_reward)
        self.progress_weight = Scheduled(settings.progress_weight)

    def offer(self) -> ObjectiveOffer:
        return ObjectiveOffer(goal_groups=tuple(self.groups))

    def distance(self, observation: Groups, command: Tensor) -> Tensor:
        return self.goals.distance(join(observation, self.groups), command)

    def reward(self, batch: TensorDict) -> Tensor:
        before = self.distance(batch["observation"], batch["command"])
        after = self.distance(batch["next_observation"], batch["command"])
        arrival = self.arrival_reward.value * (after <= self.settings.tolerance)
        return arrival + self.progress_weight.value * (before - after)

    def releases(self, observation: Groups, command: Tensor) -> Tensor:
        return self.distance(observation, command) <= self.settings.tolerance

    def relabel(self, windows: TensorDict, replay: Replay) -> Tensor:
        """Some windows get, as their goal, a place that they really went on to."""
        commands = windows["command"].clone()
        # The last ones, because DADS on the same level would redraw the first.
        start = round((1 - self.settings.relabel_fraction) * commands.shape[1])
        if start < commands.shape[1]:
            later = replay.later(windows["serial"][0, start:], self.settings.lookahead)
            reached = self.goals.member(join(later["next_observation"], self.groups))
            commands[:, start:] = self.goals.project(reached)
        return commands

    def summarize(self, outcomes: Outcomes) -> dict[str, float]:
        distance = self.distance(outcomes.last, outcomes.commands)
        return {
            "goal_distance_mean": distance.mean().item(),
            "arrival_rate": (distance <= self.settings.tolerance).float().mean().item(),
        }
