"""`toward`: from a target to the command that takes the level below there, whatever it is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.groups import Groups
from skillstack.core.rotations import turned
from skillstack.core.settings import Positive, Settings
from skillstack.core.spaces import Discrete, Joystick, Space, Velocities
from skillstack.levels.interface import Interface
from skillstack.levels.learners.dynamics.extrapolated import Extrapolated
from skillstack.levels.learners.dynamics.protocol import SkillDynamics
from skillstack.world_models.representation import Representation
from skillstack.world_models.skill_encoder import STATE

CANDIDATE_SKILLS = 64
JOYSTICK_SHARE, TURNING_GAIN = 0.7, 1.5  # of its top speed, and of its top yaw rate for a radian
Means = Literal["goal", "skill_model", "representation", "velocity"]


@dataclass(frozen=True)
class SteeringSettings(Settings):
    position: str = "position"
    """The group that says where the body is."""
    steer_by: Means | None = None
    """What of the level below to use: its goals for `position`, DADS's skill model, METRA's
    representation, or its velocity commands. By default, the first of those that it has."""
    speed: Positive = 0.8
    """In m/s, where it steers by velocity."""
    follow_gradient: bool = True
    """By a model, it tries 64 skills. Above two dimensions, also try the direction in which the
    predicted distance falls fastest, since none of the 64 may come near it."""


class Steering(NamedTuple):
    """A place is a vector of `size`: the position itself or, if `is_learned`, an embedding."""

    groups: Mapping[str, int]  # that it reads
    size: int
    is_learned: bool
    place: Callable[[Groups], Tensor]
    toward: Callable[[Groups, Tensor], Tensor]  # from an observation and a place to a command


def steering_for(
    interface: Interface, settings: SteeringSettings, dynamics: SkillDynamics | None = None
) -> Steering:
    """dynamics: a model of the level below, to use in place of whatever that offers."""
    if dynamics is not None:
        return _by_dynamics(dynamics, interface.action, settings)
    offer, space, position = interface.offer_below, interface.action, settings.position
    wanted = settings.steer_by
    if wanted in (None, "goal") and offer.goal_groups == (position,):
        return _in_the_world(interface, position, lambda _, to: space.project(space.from_user(to)))
    if wanted in (None, "skill_model") and offer.skill_model is not None:
        return _by_dynamics(Extrapolated(interface), space, settings)
    if wanted in (None, "representation") and offer.representation is not None:
        return _by_representation(offer.representation, space)
    if wanted in (None, "velocity") and isinstance(space, Velocities):
        return _by_velocity(interface, space, settings)
    if wanted in (None, "velocity") and isinstance(space, Joystick):
        return _by_joystick(interface, space, settings)
    raise SkillstackError(
        f"The level right below offers {f'no {wanted}' if wanted else 'nothing'} to steer by. It "
        f"must take goals for '{position}' or velocities, or have DADS or METRA. A route planner "
        "can also learn a model of it: +dynamics@levels.NAME.learner.dynamics=learned."
    )


def goal_place(steering: Steering, observation: Groups, position: str, goal: Tensor) -> Tensor:
    """The place of the present state, had it `goal` as its group `position`."""
    return steering.place({**observation, position: goal})


def check_goal(steering: Steering, position: str, goal_size: int) -> None:
    if steering.groups.get(position) != goal_size:
        raise SkillstackError(
            f"position must be a group that the level below steers by "
            f"({', '.join(steering.groups)}), and of the goal's size, {goal_size}."
        )


def _in_the_world(
    interface: Interface, position: str, toward: Callable[[Groups, Tensor], Tensor]
) -> Steering:
    groups = interface.vectors([position])
    return Steering(groups, groups[position], False, lambda seen: seen[position], toward)


def _by_velocity(interface: Interface, space: Velocities, settings: SteeringSettings) -> Steering:
    """speed (g - p) / ‖g - p‖, from the position p to the target g."""

    def toward(observation: Groups, target: Tensor) -> Tensor:
        way = target - observation[settings.position]
        velocity = settings.speed * way / way.norm(dim=-1, keepdim=True).clamp(min=1e-6)
        return space.project(space.member(velocity))

    if interface.vectors([settings.position])[settings.position] != space.size:
        raise SkillstackError("To steer by velocity, position must be an x and a y.")
    return _in_the_world(interface, settings.position, toward)


def _by_joystick(interface: Interface, space: Joystick, settings: SteeringSettings) -> Steering:
    """It moves towards the target at once, and turns to face it, as stairs are best taken."""
    share = min(settings.speed / space.high[0], JOYSTICK_SHARE)

    def toward(observation: Groups, target: Tensor) -> Tensor:
        cosine, sine = observation["heading"].unbind(-1)
        way = F.normalize(turned(target - observation[settings.position], cosine, -sine), dim=-1)
        yaw = (TURNING_GAIN * torch.atan2(way[..., 1:], way[..., :1])).clamp(-1, 1)
        return torch.cat([share * way, yaw], dim=-1)

    if interface.vectors([settings.position])[settings.position] != 2:
        raise SkillstackError("To steer by joystick, position must be an x and a y.")
    steering = _in_the_world(interface, settings.position, toward)
    return steering._replace(groups=interface.vectors([settings.position, "heading"]))


def _by_representation(representation: Representation, skills: Space) -> Steering:
    """z ∝ φ(g) - φ(s), as in METRA (Park, Rybkin and Levine 2024)."""

    def toward(observation: Groups, target: Tensor) -> Tensor:
        way = (target - representation(observation)) @ representation.gains
        return skills.project(F.normalize(way, dim=-1))

    return Steering(representation.groups, representation.size, True, representation, toward)


def _by_dynamics(dynamics: SkillDynamics, skills: Space, settings: SteeringSettings) -> Steering:
    """Of some candidates, the skill whose predicted end is nearest to the target."""
    key = STATE if dynamics.encoder else settings.position
    if key not in dynamics.predicted:
        raise SkillstackError(
            f"position must be a group that the skills' model predicts "
            f"({', '.join(dynamics.predicted)}), not '{settings.position}'."
        )

    def toward(observation: Groups, target: Tensor) -> Tensor:
        start = dynamics.encode(observation)

        def misses(candidates: Tensor) -> Tensor:
            """[num_envs, count, size] to [num_envs, count]."""
            shape = (*candidates.shape[:2], -1)
            state = {name: start[name][:, None].expand(shape) for name in dynamics.state_groups}
            return (dynamics.predict(state, candidates).observation[key] - target[:, None]).norm(
                dim=-1
            )

        candidates = skills.sweep(CANDIDATE_SKILLS).to(target.device).expand(len(target), -1, -1)
        if settings.follow_gradient and skills.size > 2 and not isinstance(skills, Discrete):
            axes = torch.eye(skills.size, device=target.device).expand(len(target), -1, -1)
            downhill = skills.project(F.normalize(misses(-axes) - misses(axes), dim=-1))
            candidates = torch.cat([candidates, downhill[:, None]], dim=1)
        return candidates.take_along_dim(misses(candidates).argmin(1)[:, None, None], 1)[:, 0]

    def place(observation: Groups) -> Tensor:
        return dynamics.encode(observation)[key]

    is_learned = dynamics.encoder is not None
    return Steering(dynamics.groups, dynamics.predicted[key], is_learned, place, toward)
