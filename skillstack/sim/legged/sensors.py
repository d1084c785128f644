"""Sensors for the feet, which every back end computes for us."""

from itertools import chain, product
from typing import NamedTuple

import mujoco
import numpy as np
from torch import Tensor

from skillstack.core.constants import constant
from skillstack.sim.legged.anatomy import ROOT, Anatomy
from skillstack.sim.scene import Scene, State

_GEOM, _SENSOR = mujoco.mjtObj.mjOBJ_GEOM, mujoco.mjtSensor
_COUNT_CONTACTS = [1, 0, 1]  # MuJoCo's data="found", reduce="none", num="1"
ANYTHING = (
    ""  # for a floor that is spread over several bodies. The robot's own parts then count too.
)


class Feet(NamedTuple):
    positions: Tensor  # [..., feet, 3], in the world's frame
    velocities: Tensor
    touching: Tensor  # [..., feet], 0 or 1
    others_touch: Tensor  # [...]: 1 if a knee, or any other part, is on the floor


class FootSensors(NamedTuple):
    soles: np.ndarray  # [geoms, feet]: which foot each sole's geom belongs to
    at_rest: np.ndarray  # [feet, 3]: their positions when the robot stands at the origin
    geoms: list[list[str]]  # of each sole, the lowest first
    trunk: str

    def touching(self, scene: Scene, state: State) -> Tensor:
        counts = scene.sense(state, "sole_contacts")
        return (counts @ constant(self.soles, counts)).clamp(max=1)

    def read(self, scene: Scene, state: State) -> Feet:
        positions, velocities = (
            scene.sense(state, "foot_motion").unflatten(-1, (-1, 2, 3)).unbind(-2)
        )
        total, soles = (scene.sense(state, x).sum(-1) for x in ("floor_contacts", "sole_contacts"))
        return Feet(positions, velocities, self.touching(scene, state), (total - soles).clamp(0, 1))

    def lifts(self, scene: Scene, feet: Feet) -> Tensor:
        """How much higher above the ground each foot is than when it stands, in metres."""
        return scene.above_ground(feet.positions) - constant(self.at_rest[:, 2], feet.positions)

    def add_to(self, spec: mujoco.MjSpec, floor: str | None) -> None:
        """floor: the geom that they touch. With None, any that is fixed to the world body."""
        motions = product(self.geoms, (_SENSOR.mjSENS_FRAMEPOS, _SENSOR.mjSENS_FRAMELINVEL))
        for index, (sole, kind) in enumerate(motions):
            spec.add_sensor(name=f"foot_motion#{index}", type=kind, objtype=_GEOM, objname=sole[0])
        touchers = {
            f"sole_contacts#{index}": (_GEOM, geom)
            for index, geom in enumerate(chain.from_iterable(self.geoms))
        }
        touchers["floor_contacts"] = mujoco.mjtObj.mjOBJ_XBODY, self.trunk
        for name, (kind, toucher) in touchers.items():
            sensor = spec.add_sensor(name=name, type=_SENSOR.mjSENS_CONTACT, intprm=_COUNT_CONTACTS)
            sensor.objtype, sensor.objname = kind, toucher
            if floor != ANYTHING:
                sensor.reftype = mujoco.mjtObj.mjOBJ_BODY if floor is None else _GEOM
                sensor.refname = floor or "world"


def foot_sensors(anatomy: Anatomy, feet: list[int], standing: np.ndarray) -> FootSensors:
    model, soles = anatomy.model, [anatomy.sole(foot, standing) for foot in feet]
    return FootSensors(
        np.repeat(np.eye(len(feet)), [len(each) for each in soles], axis=0),
        anatomy.place(standing).geom_xpos[[each[0] for each in soles]],
        [[model.geom(each).name for each in sole] for sole in soles],
        model.body(ROOT).name,
    )
