"""Heading straight for a goal, with no training, over any level that can be steered."""

from dataclasses import dataclass

from torch import Tensor

from skillstack.core.groups import Groups
from skillstack.core.settings import takes_settings
from skillstack.levels.interface import Interface
from skillstack.levels.learners.learner import Decision, Learner
from skillstack.levels.learners.steering import (
    SteeringSettings,
    check_goal,
    goal_place,
    steering_for,
)


@dataclass(frozen=True)
class CompassSettings(SteeringSettings):
    goal: str | None = "goal"
    """The group that says where the body should go. With null, the level's command says so."""


class Compass(Learner):
    """Sends the level below `toward` the goal. Above METRA, that is the skill z ∝ φ(g) - φ(s)."""

    @takes_settings
    def __init__(self, interface: Interface, settings: CompassSettings):
        steering, position, goal = (
            steering_for(interface, settings),
            settings.position,
            settings.goal,
        )
        named = interface.vectors([position] if goal is None else [position, goal])
        super().__init__({**steering.groups, **named})
        self.steering, self.settings = steering, settings
        self.goals = interface.goals_for(named) if goal is None else None
        check_goal(steering, position, named[goal or position])

    def act(self, observation: Groups, command: Tensor, memory: Tensor, explore: bool) -> Decision:
        goal = self.goals.place(command) if self.goals else observation[str(self.settings.goal)]
        target = goal_place(self.steering, observation, self.settings.position, goal)
        return Decision(self.steering.toward(observation, target), memory)
