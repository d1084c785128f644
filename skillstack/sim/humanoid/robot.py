"""`load_humanoid`: a legged robot, with what motion clips need to know of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

from skillstack.core.errors import located, needs_extra
from skillstack.sim.legged.robot import LeggedRobot, load_robot

with needs_extra("A humanoid"):
    from skillstack.sim.humanoid.inference import humanoid_settings
    from skillstack.sim.humanoid.limbs import Limbs, find_limbs
    from skillstack.sim.legged.anatomy import Anatomy

DEFAULT_HUMANOID = "skillstack/humanoid"


@dataclass(frozen=True)
class Humanoid(LeggedRobot):
    anatomy: Anatomy
    limbs: Limbs


def load_humanoid(
    robot: str | PathLike[str], overrides: Mapping[str, Any], max_delay: float = 0.0
) -> Humanoid:
    legged = load_robot(robot, overrides, max_delay, humanoid_settings)
    anatomy = Anatomy(legged.model, legged.scene.floor, legged.settings.joints)
    with located(f"The robot {robot}"):
        return Humanoid(**vars(legged), anatomy=anatomy, limbs=find_limbs(anatomy))
