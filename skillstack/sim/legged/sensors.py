"""Sensors for the feet, which every back end computes for us."""

from itertools import product
from typing import NamedTuple

import mujoco
import numpy as np
from torch import Tensor

from skillstack.core.constants import constant
from skillstack.sim.legged.anatomy import ROOT, Anatomy
from skillstack.sim.legged.preparation import RobotFile
from skillstack.sim.scene import Scene, State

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

    def touching(self, scene: Scene, state: State) -> Tensor:
        counts = scene.sense(state, "sole_contacts")
        return (counts @ constant(self.soles, counts)).clamp(max=1)

    def read(self, scene: Scene, state: State) -> Feet:
        positions, velocities = (
            scene.sense(state, "foot_motion").unflatten(-1, (-1, 2, 3)).unbind(-2)
        )
        total, soles = (scene.sense(state, x).sum(-1) for x in ("floor_contacts", "sole_contacts"))
        return Feet(
            positions, velocities, self.touching(scene, state), (total - soles).clamp(max=1)
        )


def add_foot_sensors(
    file: RobotFile, anatomy: Anatomy, feet: list[int], standing: np.ndarray
) -> FootSensors:
    model, add = anatomy.model, file.spec.add_sensor
    soles = [anatomy.sole(foot, standing) for foot in feet]
    motions = product(soles, (_SENSOR.mjSENS_FRAMEPOS, _SENSOR.mjSENS_FRAMELINVEL))
    for index, (sole, kind) in enumerate(motions):
        add(name=f"foot_motion#{index}", type=kind, objtype=_GEOM, objname=model.geom(sole[0]).name)
    touchers = {
        f"sole_contacts#{index}": (_GEOM, model.geom(geom).name)
        for index, geom in enumerate(np.concatenate(soles))
    }
    touchers["floor_contacts"] = mujoco.mjtObj.mjOBJ_XBODY, model.body(ROOT).name
    for name, (kind, toucher) in touchers.items():
        add(
            name=name,
            type=_SENSOR.mjSENS_CONTACT,
            objtype=kind,
            objname=toucher,
            reftype=_GEOM,
            refname=file.floor,
            intprm=_COUNT_CONTACTS,
        )
    owners = np.repeat(np.eye(len(feet)), [len(each) for each in soles], axis=0)
    return FootSensors(owners, anatomy.place(standing).geom_xpos[[each[0] for each in soles]])
