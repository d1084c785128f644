"""From a waypoint to a command, for each kind of level below."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import torch.nn.functional as F
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.groups import Groups
from skillstack.levels.interface import Interface
from skillstack.levels.learners.dynamics.extrapolated import (
    MakeDynamics,
    check_releases,
    given_or_extrapolated,
)
from skillstack.levels.learners.dynamics.protocol import SkillDynamics
from skillstack.levels.part import Part
from skillstack.world_models.representation import Representation
from skillstack.world_models.skill_encoder import STATE

CANDIDATE_SKILLS = 64


class Steering(Part, ABC):
    """size: of a place. is_learned: whether places are in a learned space."""

    def __init__(self, groups: Mapping[str, int], size: int, is_learned: bool):
        super().__init__(groups)
        self.size, self.is_learned = size, is_learned

    @abstractmethod
    def place(self, observation: Groups) -> Tensor:
        """Where an observation lies in the space of the graph."""

    @abstractmethod
    def command(self, observation: Groups, waypoint: Tensor) -> Tensor: ...


class ByGoal(Steering):
    """A goal-conditioned level is given the waypoint itself."""

    def __init__(self, interface: Interface, position: str):
        groups = interface.vectors([position])
        super().__init__(groups, groups[position], is_learned=False)
        self.position, self.goals = position, interface.action

    def place(self, observation: Groups) -> Tensor:
        return observation[self.position]

    def command(self, observation: Groups, waypoint: Tensor) -> Tensor:
        return self.goals.project(self.goals.from_user(waypoint))


class ByDynamics(Steering):
    """Of some candidates, the skill whose predicted end is nearest to the waypoint."""

    def __init__(self, interface: Interface, dynamics: SkillDynamics, position: str):
        key = STATE if dynamics.encoder else position
        if key not in dynamics.predicted:
            raise SkillstackError(
                f"position must be a group that the skills' model predicts "
                f"({', '.join(dynamics.predicted)}), not '{position}'."
            )
        super().__init__(dynamics.groups, dynamics.predicted[key], dynamics.encoder is not None)
        self.dynamics, self.key, self.skills = dynamics, key, interface.action

    def place(self, observation: Groups) -> Tensor:
        return self.dynamics.encode(observation)[self.key]

    def command(self, observation: Groups, waypoint: Tensor) -> Tensor:
        skills, start = self.skills.sweep(CANDIDATE_SKILLS), self.dynamics.encode(observation)
        skills, shape = skills.to(waypoint.device), (len(waypoint), CANDIDATE_SKILLS, -1)
        state = {name: start[name][:, None].expand(shape) for name in self.dynamics.state_groups}
        ends = self.dynamics.predict(state, skills.expand(shape)).observation[self.key]
        return skills[(ends - waypoint[:, None]).norm(dim=-1).argmin(1)]


class ByRepresentation(Steering):
    """METRA's skill z ∝ waypoint - φ(s), with the graph in φ."""

    def __init__(self, interface: Interface, representation: Representation):
        super().__init__(representation.groups, representation.size, is_learned=True)
        self.skills = interface.action
        self._representation = lambda: representation  # no submodule: the level below owns it

    def place(self, observation: Groups) -> Tensor:
        return self._representation()(observation)

    def command(self, observation: Groups, waypoint: Tensor) -> Tensor:
        way = (waypoint - self.place(observation)) @ self._representation().gains
        return self.skills.project(F.normalize(way, dim=-1))


def steering_for(interface: Interface, position: str, dynamics: MakeDynamics | None) -> Steering:
    check_releases(interface)
    if dynamics is None and interface.goal_groups == (position,):
        return ByGoal(interface, position)
    if dynamics is None and interface.skill_model is None and interface.representation:
        return ByRepresentation(interface, interface.representation)
    return ByDynamics(interface, given_or_extrapolated(interface, dynamics), position)
