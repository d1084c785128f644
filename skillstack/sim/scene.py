"""A scene: named entities on a ground, with sensors. Tasks are functions of its `State`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from torch import Tensor


class State(NamedTuple):
    """Of a batch of copies, along the first dimension. A reset zeroes the last three."""

    qpos: Tensor
    qvel: Tensor
    seconds: Tensor  # since its reset
    controls: Tensor  # of the last step
    sensors: Tensor  # MuJoCo's sensordata, from the last step's last substep

    def copy(self) -> "State":
        return State(*(each.clone() for each in self))


class Entity(NamedTuple):
    """A tree of bodies, such as a robot or an object: its entries of qpos and of qvel."""

    positions: slice
    velocities: slice

    @classmethod
    def of(cls, model: Any, root: int) -> "Entity":
        joints = np.flatnonzero(model.body_rootid[model.jnt_bodyid] == root)
        qpos, qvel = np.r_[model.jnt_qposadr, model.nq], np.r_[model.jnt_dofadr, model.nv]
        return cls(*(slice(int(x[joints[0]]), int(x[joints[-1] + 1])) for x in (qpos, qvel)))

    def qpos(self, state: State) -> Tensor:
        return state.qpos[..., self.positions]

    def qvel(self, state: State) -> Tensor:
        return state.qvel[..., self.velocities]


class Ground(Protocol):
    def height(self, points: Tensor) -> Tensor | float:
        """Under each of the points [..., 3]."""


class FlatGround:
    def height(self, points: Tensor) -> float:
        return 0.0


@dataclass(frozen=True)
class Scene:
    """Actions, from -1 to 1, are the model's controls."""

    model: Any  # MuJoCo's
    substeps: int  # of the physics, in one control step
    roots: Mapping[str, int]  # the first body of each entity, by the entity's name
    ground: Ground = FlatGround()
    own_sensors: Sequence[str] = ()  # those that a user's files name. A reset computes them.

    @property
    def dt(self) -> float:
        return self.substeps * self.model.opt.timestep

    @cached_property
    def entities(self) -> dict[str, Entity]:
        return {name: Entity.of(self.model, body) for name, body in self.roots.items()}

    @cached_property
    def sensors(self) -> dict[str, slice]:
        """Each one's entries of `State.sensors`. Those named NAME#0, NAME#1 and so on are one."""
        found: dict[str, slice] = {}
        for sensor in map(self.model.sensor, range(self.model.nsensor)):
            is_own = sensor.name in self.own_sensors
            name, start = (
                sensor.name if is_own else sensor.name.partition("#")[0],
                int(sensor.adr[0]),
            )
            first = found[name].start if name in found else start
            found[name] = slice(first, start + int(sensor.dim[0]))
        return found

    def sense(self, state: State, name: str) -> Tensor:
        return state.sensors[..., self.sensors[name]]

    def above_ground(self, points: Tensor) -> Tensor:
        """[..., 3] to [...]."""
        return points[..., 2] - self.ground.height(points[..., :3])
