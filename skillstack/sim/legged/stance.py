"""The pose and the servos with which a robot stands: what is given or stated, or else inferred."""

from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np

from skillstack.core.errors import SkillstackError
from skillstack.sim.files.robot_files import URDF_MARK
from skillstack.sim.legged import poses, servos, trials
from skillstack.sim.legged.anatomy import Anatomy
from skillstack.sim.legged.preparation import RobotFile
from skillstack.sim.legged.settings import matching, per_joint

FIRMNESS = 1.0, 1.5, 2.2  # factors on an inferred stiffness. Soft legs may sag until the body tips.
ROTOR = 3e-4  # kg m² for each N m of a geared motor, since URDF has no place for its armature


@dataclass(frozen=True)
class Given:
    """An override wins over what an archive has stored, and that over inference."""

    stored: dict[str, Any]
    overrides: dict[str, Any]
    joints: list[str]

    def get(self, key: str, default: Any = None) -> Any:
        return self.overrides.get(key, self.stored.get(key, default))

    def per_joint(self, key: str, inferred: np.ndarray) -> np.ndarray:
        default = per_joint(key, self.stored.get(key), inferred, self.joints)
        return per_joint(key, self.overrides.get(key), default, self.joints)


class Stance(NamedTuple):
    origin: str
    qpos: np.ndarray
    servos: servos.Servos
    armature: np.ndarray
    wheels: np.ndarray  # which of the driven joints are
    guessed: np.ndarray  # which torque limits are
    at_rest: np.ndarray | None  # once it has sagged, if it is then on its feet
    flaw: str | None  # why it does not stand


def find_stance(file: RobotFile, anatomy: Anatomy, given: Given) -> Stance:
    """The first pose in which it stands, or else the likeliest. Its servos are left installed."""
    armature = anatomy.model.dof_armature[anatomy.dofs].copy()
    if isinstance(name := given.overrides.get("pose"), str):
        if name not in file.keyframes:
            known = ", ".join(file.keyframes) or "none"
            raise SkillstackError(f"pose names no keyframe: '{name}'. The file has {known}.")
        return _tried(
            file, anatomy, given, "given", poses.keyframe(anatomy, file.keyframes[name]), armature
        )
    if "qpos" in given.stored:
        if len(given.stored["qpos"]) != anatomy.model.nq:
            raise SkillstackError(f"The qpos in its archive must have {anatomy.model.nq} values.")
        candidates = iter([("stored with the robot", np.array(given.stored["qpos"]))])
    else:
        candidates = poses.candidates(anatomy, file.keyframes)
        candidates = (x for x in candidates if not file.is_old or x[0] != poses.BALANCED)
    tried, firmnesses = [], FIRMNESS[:1] if file.is_old else FIRMNESS
    for (origin, qpos), firmness in ((x, y) for x in candidates for y in firmnesses):
        angles, chosen = qpos[anatomy.angles], given.overrides.get("pose")
        qpos[anatomy.angles] = per_joint("pose", chosen, angles, file.joints)
        stance = _tried(
            file, anatomy, given, origin if chosen is None else "given", qpos, armature, firmness
        )
        if stance.at_rest is not None and (file.is_old or "qpos" in given.stored):
            return stance
        tried.append(stance)
        if stance.flaw is None and trials.is_firm(
            anatomy, stance.qpos, cast(np.ndarray, stance.at_rest)
        ):
            break
    else:
        stance = next((each for each in tried if each.flaw is None), tried[0])
    anatomy.model.dof_armature[anatomy.dofs] = stance.armature
    servos.install(anatomy.model, stance.qpos[anatomy.angles], stance.servos)
    if (first := tried[0]).origin.startswith("the keyframe") and first.origin != stance.origin:
        return stance._replace(
            origin=f"{stance.origin}, since in {first.origin} {first.flaw or 'it sags or leans'}"
        )
    return stance


def _tried(
    file: RobotFile,
    anatomy: Anatomy,
    given: Given,
    origin: str,
    qpos: np.ndarray,
    armature: np.ndarray,
    firmness: float = 1.0,
) -> Stance:
    if qpos.tolist() != given.stored.get("qpos"):  # grounding it again would change its last bit
        qpos = anatomy.grounded(qpos)
    feet = find_feet(anatomy, qpos, given)
    length, (least, most) = anatomy.leg_length(feet, qpos), file.stated("torques").T
    limits = given.per_joint("torque_limit", servos.torque_limits(anatomy, most, length))
    if file.spec.text(URDF_MARK) is not None:
        armature = ROTOR * limits
    armature = anatomy.model.dof_armature[anatomy.dofs] = given.per_joint("armature", armature)
    inertias, radii = anatomy.inertias(qpos), anatomy.wheel_radii(qpos)
    wheels = np.isin(file.joints, given.stored.get("wheels", ())) if given.stored else radii > 0

    def chosen(key: str, inferred: np.ndarray) -> np.ndarray:
        return given.per_joint(
            key, np.where(np.isnan(stated := file.stated(key)), inferred, stated)
        )

    speeds = servos.ROLLING_SPEED * np.sqrt(anatomy.gravity * length) / radii.clip(1e-9)
    speeds = np.minimum(
        speeds, np.where(file.stated("speed_limit") > 0, file.stated("speed_limit"), np.inf)
    )
    ranges = servos.action_ranges(anatomy, qpos, length, swing := given.overrides.get("swing"))
    ranges = np.where(wheels, speeds, ranges)
    if swing is None:
        ranges = given.per_joint("action_range", ranges)
    else:
        ranges = per_joint("action_range", given.overrides.get("action_range"), ranges, file.joints)
    kp = (
        chosen("stiffness", firmness * servos.stiffnesses(anatomy, limits, inertias, feet, length))
        * ~wheels
    )
    rolling = limits / (servos.WHEEL_ERROR * speeds)
    kd = chosen("damping", np.where(wheels, rolling, servos.dampings(anatomy, kp, inertias)))
    kd = np.where(wheels & (kd == 0), rolling, kd)
    pose, (low, high) = qpos[anatomy.angles], file.stated("targets").T
    targets = np.clip([pose - ranges, pose + ranges], low, high)
    own = servos.Servos(
        kp,
        kd,
        limits,
        ranges,
        np.where((limits == most) & np.isfinite(least), least, -limits),
        *targets,
    )
    servos.install(anatomy.model, pose, own)
    at_rest = trials.settled(anatomy, qpos)
    guessed = ~servos.believable(anatomy, most, length)
    return Stance(
        origin, qpos, own, armature, wheels, guessed, at_rest, trials.flaw(anatomy, at_rest, feet)
    )


def find_feet(anatomy: Anatomy, qpos: np.ndarray, given: Given) -> list[int]:
    if (patterns := given.get("feet")) is None:
        return anatomy.feet(qpos)
    model = anatomy.model
    bodies = [each for each in range(model.nbody) if model.body_weldid[each] in anatomy.links]
    names = [model.body(each).name for each in bodies]
    found = (bodies[index] for each in patterns for index in matching("feet", each, names))
    return list(dict.fromkeys(int(model.body_weldid[each]) for each in found))
