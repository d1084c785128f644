"""`load_humanoid`: a legged robot, with what motion clips need to know of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from skillstack.core.errors import located, needs_extra
from skillstack.sim.legged.robot import LeggedRobot, load_robot

with needs_extra("A humanoid"):
    from skillstack.sim.humanoid.inference import humanoid_settings
    from skillstack.sim.humanoid.limbs import Limbs, find_limbs
    from skillstack.sim.legged.anatomy import Anatomy

DEFAULT_HUMANOID = "skillstack/humanoid"
ON_THE_FLAT = (
    "A humanoid's clips are on a flat floor, so the rest of the world in its file is left out."
)


@dataclass(frozen=True, eq=False)
class Humanoid(LeggedRobot):
    anatomy: Anatomy
    limbs: Limbs

    def uprightness(self, qpos: np.ndarray) -> np.ndarray:
        """For each of [frames, nq], the cosine of the root's lean from how it stands."""
        standing = Rotation.from_quat(self.settings.qpos[3:7], scalar_first=True)
        turns = Rotation.from_quat(qpos[:, 3:7], scalar_first=True) * standing.inv()
        return turns.apply([0, 0, 1])[:, 2]

    def has_fallen(self, qpos: np.ndarray) -> np.ndarray:
        tilted = self.uprightness(qpos) < np.cos(np.radians(self.settings.fall_tilt))
        return tilted | (qpos[:, 2] < self.settings.fall_height)


def load_humanoid(
    robot: str | PathLike[str], overrides: Mapping[str, Any], max_delay: float = 0.0
) -> Humanoid:
    legged = load_robot(robot, overrides, max_delay, humanoid_settings)
    anatomy = Anatomy(legged.model, legged.file.floor, legged.settings.joints)
    if legged.file.whole is not None:
        legged = replace(legged, notes=[*legged.notes, ON_THE_FLAT])
    with located(f"The robot {robot}"):
        return Humanoid(**vars(legged), anatomy=anatomy, limbs=find_limbs(anatomy))
