"""Keeping an observation, such as a speed, at the commanded value."""

from dataclasses import dataclass

from tensordict import TensorDict
from torch import Tensor

from skillstack.core.groups import Groups, join
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.core.settings import Names, Positive, takes_settings
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.objective import Objective, Outcomes, Scaled
from skillstack.levels.offers import ObjectiveOffer


@dataclass(frozen=True)
class TrackSettings(Scaled):
    features: Names = ("velocity",)
    """The groups that the command is a value of, in the order of its entries."""
    tolerance: Schedule[Positive] = 0.5
    """The error at which the reward has fallen to 1/e."""


class Track(Objective):
    """r = scale * exp(-‖features(s') - command‖² / tolerance²), as in DeepMimic (Peng et al. 2018).

    It never gives control back.
    """

    @takes_settings
    def __init__(self, interface: Interface, settings: TrackSettings):
        super().__init__(interface.vectors(settings.features))
        self.goals = interface.goals_for(self.groups)
        self.tolerance, self.scale = Scheduled(settings.tolerance), Scheduled(settings.scale)

    def offer(self) -> ObjectiveOffer:
        return ObjectiveOffer(goal_groups=tuple(self.groups))

    def error(self, observation: Groups, command: Tensor) -> Tensor:
        return self.goals.distance(join(observation, self.groups), command)

    def reward(self, batch: TensorDict) -> Tensor:
        error = self.error(batch["next_observation"], batch["command"])
        return self.scale.value * (-(error / self.tolerance.value).square()).exp()

    def summarize(self, outcomes: Outcomes) -> dict[str, float]:
        return {"tracking_error": self.error(outcomes.mean, outcomes.commands).mean().item()}
