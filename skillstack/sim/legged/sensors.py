"""Sensors for the feet, which every back end computes for us. No policy reads them."""

from typing import NamedTuple

import mujoco
import numpy as np
from torch import Tensor

from skillstack.core.constants import constant
from skillstack.sim.legged.anatomy import ROOT, Anatomy
from skillstack.sim.legged.scene import Scene

_GEOM, _SENSOR = mujoco.mjtObj.mjOBJ_GEOM, mujoco.mjtSensor
_COUNT_CONTACTS = [1, 0, 1]  # MuJoCo's data="found", reduce="none", num="1"


class Feet(NamedTuple):
    positions: Tensor  # [..., feet, 3], in the world's frame
    velocities: Tensor
    touching: Tensor  # [..., feet], 0 or 1
    others_touch: Tensor  # [...]: 1 if a knee, or any other part, is on the floor


class FootSensors(NamedTuple):
    soles: np.ndarray  # [geoms, feet]: which foot each sole's geom belongs to
    at_rest: np.ndarray  # [feet, 3]: their positions when the robot stands at the origin

    def read(self, sensors: Tensor) -> Feet:
        geoms, feet = self.soles.shape
        motion, counts, total = sensors.split([6 * feet, geoms, 1], dim=-1)
        positions, velocities = motion.unflatten(-1, (feet, 2, 3)).unbind(-2)
        touching = (counts @ constant(self.soles, counts)).clamp(max=1)
        return Feet(positions, velocities, touching, (total[..., 0] - counts.sum(-1)).clamp(max=1))


def add_foot_sensors(
    scene: Scene, anatomy: Anatomy, feet: list[int], standing: np.ndarray
) -> FootSensors:
    model, add = anatomy.model, scene.spec.add_sensor
    soles = [anatomy.sole(foot, standing) for foot in feet]
    for sole in soles:
        for kind in (_SENSOR.mjSENS_FRAMEPOS, _SENSOR.mjSENS_FRAMELINVEL):
            add(type=kind, objtype=_GEOM, objname=model.geom(sole[0]).name)
    touchers = [(_GEOM, model.geom(geom).name) for geom in np.concatenate(soles)]
    for kind, name in [*touchers, (mujoco.mjtObj.mjOBJ_XBODY, model.body(ROOT).name)]:
        add(
            type=_SENSOR.mjSENS_CONTACT,
            objtype=kind,
            objname=name,
            reftype=_GEOM,
            refname=scene.floor,
            intprm=_COUNT_CONTACTS,
        )
    owners = np.repeat(np.eye(len(feet)), [len(each) for each in soles], axis=0)
    return FootSensors(owners, anatomy.place(standing).geom_xpos[[each[0] for each in soles]])
