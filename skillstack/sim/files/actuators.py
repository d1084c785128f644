"""What a robot's file states of its motors, summed for each joint and in the joint's own units."""

from collections.abc import Collection
from dataclasses import dataclass

import mujoco
import numpy as np

from skillstack.core.errors import SkillstackError

SPEED_LIMIT = "speed_limit:"  # before a joint's name, in a <numeric>, since MJCF has no such limit
SCALAR_JOINTS = [mujoco.mjtJoint.mjJNT_HINGE.value, mujoco.mjtJoint.mjJNT_SLIDE.value]
_TO_A_JOINT = mujoco.mjtTrn.mjTRN_JOINT.value, mujoco.mjtTrn.mjTRN_JOINTINPARENT.value
_DYN = mujoco.mjtDyn
_FILTERS = _DYN.mjDYN_FILTER.value, _DYN.mjDYN_FILTEREXACT.value
_LINEAR = *_FILTERS, _DYN.mjDYN_NONE.value, _DYN.mjDYN_INTEGRATOR.value
_GAINS = mujoco.mjtGain.mjGAIN_FIXED.value, mujoco.mjtGain.mjGAIN_PID.value
OVERPOWERING = 0.5  # the share of a motor's torque that its joint's spring takes at half a radian


@dataclass
class Motor:
    """All that drives one joint. NaN or infinity stands for what the file does not state."""

    name: str  # of its first actuator
    torques: tuple[float, float] = (0.0, 0.0)  # the least and the most
    targets: tuple[float, float] = (-np.inf, np.inf)
    stiffness: float = np.nan
    damping: float = np.nan
    lag: float = 0.0  # the time constant with which it follows a new target
    delay: float = 0.0
    speed_limit: float = 0.0  # 0 for none


def read_motors(
    spec: mujoco.MjSpec,
    model: mujoco.MjModel,
    own: np.ndarray,
    notes: list[str],
    kept: Collection[int] = (),
) -> dict[str, Motor]:
    """By the names of the driven joints among `own`. Each gets one bare actuator in `spec`.

    With no actuators, every hinge and slide is driven, unless it only follows another.

    kept: actuators that stay as they are, before the new ones.
    """
    scalar = own[np.isin(model.jnt_type[own], SCALAR_JOINTS)]
    if not len(scalar):
        raise SkillstackError("Its free body has no hinge or slide joints, and so no legs to move.")
    motors: dict[str, Motor] = {}
    idle = []
    taken = [(index, each) for index, each in enumerate(spec.actuators) if index not in kept]
    for index, element in taken:
        joint, name = int(model.actuator_trnid[index, 0]), element.name or f"actuator {index}"
        to_a_joint = model.actuator_trntype[index] in _TO_A_JOINT
        disabled = 0 <= element.group <= 30 and model.opt.disableactuator >> element.group & 1
        if disabled or (to_a_joint and joint not in own):
            idle.append(name)
        elif not to_a_joint or joint not in scalar:
            raise SkillstackError(
                f"The actuator '{name}' does not drive one hinge or slide joint, so no servo can "
                "take its place. Delete it, or give each joint that it moves a <motor> instead."
            )
        else:
            driven = spec.joint(model.joint(joint).name)
            _add(motors.setdefault(driven.name, Motor(element.name)), model, index, driven, name)
    if idle:
        notes.append(f"These actuators are disabled or not the robot's: {', '.join(idle)}.")
    if not motors:
        coupled = (model.eq_type == mujoco.mjtEq.mjEQ_JOINT.value) & model.eq_active0.astype(bool)
        free = [model.joint(x).name for x in scalar if x not in model.eq_obj1id[coupled]]
        motors = {name: Motor("", (-np.inf, np.inf)) for name in free}
    speeds = {each.name: each.data[0] for each in spec.numerics if len(each.data)}
    for name, motor in motors.items():
        if model.joint(name).id in np.flatnonzero(model.jnt_actfrclimited):
            motor.torques = _within(motor.torques, model.jnt_actfrcrange[model.joint(name).id])
        motor.speed_limit = float(speeds.get(SPEED_LIMIT + name, 0))
    _springs_to_gains(spec, motors, notes)
    _replace(spec, motors, [each for _, each in taken])
    return motors


def _add(
    motor: Motor, model: mujoco.MjModel, index: int, joint: mujoco.MjsJoint, name: str
) -> None:
    gear, dynamics = (
        model.actuator_gear[model.actuator_outadr[index], 0],
        model.actuator_dyntype[index],
    )
    is_pid = model.actuator_gaintype[index] == _GAINS[1]
    if (
        model.actuator_gaintype[index] not in _GAINS
        or not (is_pid or dynamics in _LINEAR)
        or not gear
    ):
        raise SkillstackError(
            f"The actuator '{name}' is of a kind that no servo can stand for. Make it a <motor>, a "
            "<position> or a <velocity>."
        )
    has_bias = model.actuator_biastype[index] != mujoco.mjtBias.mjBIAS_NONE.value
    gain, (_, kp, kd) = (
        model.actuator_gainprm[index, 0],
        -model.actuator_biasprm[index, :3] * has_bias,
    )
    control = model.actuator_ctrladr[index]
    controls = model.actuator_ctrlrange[control] if model.actuator_ctrllimited[control] else None
    force = (-np.inf, np.inf)
    if model.actuator_forcelimited[index]:
        force = _within(force, model.actuator_forcerange[index])
    if not (kp or kd) and controls is not None:
        force = _within(force, gain * controls)
    low, high = sorted(gear * np.array(force))
    motor.torques = motor.torques[0] + low, motor.torques[1] + high
    if kp:
        motor.stiffness = np.nan_to_num(motor.stiffness) + kp * gear**2
        if dynamics == _DYN.mjDYN_INTEGRATOR.value:
            controls = model.actuator_actrange[index] if model.actuator_actlimited[index] else None
        if controls is not None:
            scale = 1 if is_pid else gain / kp
            motor.targets = _within(motor.targets, controls * scale / gear)
    if kp or kd:
        motor.damping = np.nan_to_num(motor.damping) + kd * gear**2
    if dynamics in _FILTERS:
        motor.lag = max(motor.lag, model.actuator_dynprm[index, 0])
    motor.delay = max(motor.delay, model.actuator_delay[index])
    joint.armature += model.actuator_armature[index] * gear**2
    joint.damping[0] += model.actuator_damping[index] * gear**2


def _within(bounds: tuple[float, float], others: np.ndarray) -> tuple[float, float]:
    return max(bounds[0], others.min()), min(bounds[1], others.max())


def _springs_to_gains(spec: mujoco.MjSpec, motors: dict[str, Motor], notes: list[str]) -> None:
    """Files made for Isaac Gym write a joint's PD gains as its stiffness and damping."""
    moved = []
    for name, motor in motors.items():
        joint = spec.joint(name)
        if np.isnan(motor.stiffness) and joint.stiffness[0] / 2 > OVERPOWERING * motor.torques[1]:
            motor.stiffness, motor.damping = float(joint.stiffness[0]), float(joint.damping[0])
            joint.stiffness[0] = joint.damping[0] = 0
            moved.append(name)
    if moved:
        notes.append(
            f"The springs of {len(moved)} joints, such as {moved[0]}, would overpower "
            "their motors. "
            "Their stiffness and damping are taken as the gains of their servos."
        )


def _replace(spec: mujoco.MjSpec, motors: dict[str, Motor], old: list[mujoco.MjsActuator]) -> None:
    kept = {motor.name for motor in motors.values()}
    gone = {each.name for each in old} - kept
    for sensor in spec.sensors:
        if sensor.objtype == mujoco.mjtObj.mjOBJ_ACTUATOR and sensor.objname in gone:
            spec.delete(sensor)
    for element in old:
        element.name = ""  # or deleting it would take its sensors with it
    for joint, motor in motors.items():
        name = motor.name or (joint if joint not in kept else "")
        new = spec.add_actuator(target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT, name=name)
        new.armature, new.damping, new.group = 0, [0] * len(new.damping), 0
    for element in old:
        spec.delete(element)
    spec.option.disableactuator = 0
