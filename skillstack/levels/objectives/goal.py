"""Going where the command says, with hindsight relabelling (Andrychowicz et al. 2017)."""

from collections.abc import Sequence

from tensordict import TensorDict
from torch import Tensor

from skillstack.core.errors import check_counts, check_fractions, check_positive
from skillstack.core.groups import Groups, join
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.objective import Objective, Outcomes
from skillstack.levels.replay import Replay
from skillstack.levels.shared import Shared


class Goal(Objective):
    """r = progress_weight * (d(s, g) - d(s', g)) + arrival_reward * [d(s', g) ≤ tolerance].

    The command is the goal g, and d is the distance of the `features` from it. On arrival the level
    gives control back. configs/objective/goal.yaml describes each setting.
    """

    def __init__(
        self,
        interface: Interface,
        *,
        features: Sequence[str] = ("position",),
        tolerance: float = 0.5,
        arrival_reward: Schedule = 1.0,
        progress_weight: Schedule = 1.0,
        relabel_fraction: float = 0.5,
        lookahead: int = 20,
    ):
        super().__init__(interface.vectors(features))
        self.release_groups = self.groups
        check_positive(tolerance=tolerance)
        check_fractions(relabel_fraction=relabel_fraction)
        check_counts(lookahead=lookahead)
        self.goals, self.tolerance = interface.goals_for(self.groups), tolerance
        self.arrival_reward = Scheduled("arrival_reward", arrival_reward)
        self.progress_weight = Scheduled("progress_weight", progress_weight)
        self.relabel_fraction, self.lookahead = relabel_fraction, lookahead

    def shared(self) -> Shared:
        return Shared(goal_groups=tuple(self.groups))

    def distance(self, observation: Groups, command: Tensor) -> Tensor:
        return self.goals.distance(join(observation, self.groups), command)

    def reward(self, rows: TensorDict) -> Tensor:
        before = self.distance(rows["observation"], rows["command"])
        after = self.distance(rows["next_observation"], rows["command"])
        arrival = self.arrival_reward.value * (after <= self.tolerance)
        return arrival + self.progress_weight.value * (before - after)

    def releases(self, observation: Groups, command: Tensor) -> Tensor:
        return self.distance(observation, command) <= self.tolerance

    def relabel(self, windows: TensorDict, replay: Replay) -> Tensor:
        """Some windows get, as their goal, a place that they really went on to."""
        commands = windows["command"].clone()
        # The last ones, because DADS on the same level would redraw the first.
        start = round((1 - self.relabel_fraction) * commands.shape[1])
        if start < commands.shape[1]:
            later = replay.later(windows["serial"][0, start:], self.lookahead)
            reached = self.goals.member(join(later["next_observation"], self.groups))
            commands[:, start:] = self.goals.project(reached)
        return commands

    def summarize(self, outcomes: Outcomes) -> dict[str, float]:
        distance = self.distance(outcomes.last, outcomes.commands)
        return {
            "goal_distance_mean": distance.mean().item(),
            "arrival_rate": (distance <= self.tolerance).float().mean().item(),
        }
