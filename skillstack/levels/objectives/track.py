"""Keeping an observation, such as a speed, at the commanded value."""

from collections.abc import Sequence

from tensordict import TensorDict
from torch import Tensor

from skillstack.core.errors import check_positive
from skillstack.core.groups import Groups, join
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.objective import Objective, Outcomes
from skillstack.levels.shared import Shared


class Track(Objective):
    """r = scale * exp(-‖features(s') - command‖² / tolerance²), as in DeepMimic (Peng et al. 2018).

    It never gives control back. configs/objective/track.yaml describes each setting.
    """

    def __init__(
        self,
        interface: Interface,
        *,
        features: Sequence[str] = ("velocity",),
        tolerance: Schedule = 0.5,
        scale: Schedule = 1.0,
    ):
        super().__init__(interface.vectors(features))
        self.goals = interface.goals_for(self.groups)
        self.tolerance = Scheduled("tolerance", tolerance, check_positive)
        self.scale = Scheduled("scale", scale)

    def shared(self) -> Shared:
        return Shared(goal_groups=tuple(self.groups))

    def error(self, observation: Groups, command: Tensor) -> Tensor:
        return self.goals.distance(join(observation, self.groups), command)

    def reward(self, rows: TensorDict) -> Tensor:
        error = self.error(rows["next_observation"], rows["command"])
        return self.scale.value * (-(error / self.tolerance.value).square()).exp()

    def summarize(self, outcomes: Outcomes) -> dict[str, float]:
        return {"tracking_error": self.error(outcomes.mean, outcomes.commands).mean().item()}
