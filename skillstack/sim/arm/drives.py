"""An arm's actuators: the file's where it has them, and inferred ones where it has not."""

import mujoco
import numpy as np

from skillstack.core.errors import SkillstackError
from skillstack.sim.arm.anatomy import Parts, below
from skillstack.sim.files.actuators import Motor, read_motors
from skillstack.sim.files.robot_files import URDF_MARK

BANDWIDTH = 40.0  # rad/s, of an inferred servo, which is critically damped
ARMATURE, LEAST_ARMATURE = 0.002, 0.02  # of a URDF's geared motors: for each N m, and in kg m²
JAW_MASS, JAW_BANDWIDTH = 0.3, 60.0  # kg that a URDF's gears add to a sliding jaw, and rad/s
_TRN, _SLIDE = mujoco.mjtTrn, mujoco.mjtJoint.mjJNT_SLIDE.value


def take_motors(
    spec: mujoco.MjSpec, model: mujoco.MjModel, parts: Parts, notes: list[str]
) -> dict[str, Motor]:
    """Afterwards `spec` has the gripper's actuators, and then a bare one for each other joint."""
    is_urdf, own = spec.text(URDF_MARK) is not None, _of_gripper(model, parts)
    stated = read_motors(spec, model, np.array(parts.chain), notes, kept=own)
    for actuator in spec.actuators[len(own) :]:
        spec.delete(actuator)
    if not own:
        _add_jaw_servos(spec, model, parts, is_urdf)
        notes.append("The file gives the gripper no actuator, so it gets a position servo.")
    motors = {}
    for name in (model.joint(each).name for each in parts.chain):
        if name not in stated:
            raise SkillstackError(f"Its joint '{name}' has no actuator. Give it one, or weld it.")
        motors[name] = motor = stated[name]
        spec.add_actuator(target=name, trntype=_TRN.mjTRN_JOINT).name = motor.name
        if is_urdf:
            torque = np.nan_to_num(motor.torques[1], posinf=0)
            spec.joint(name).armature = max(ARMATURE * min(torque, 200), LEAST_ARMATURE)
    if any(np.isnan(motor.stiffness) for motor in motors.values()):
        notes.append("Where the file has no position servo, one is inferred, which bears gravity.")
        for body in np.flatnonzero(below(model, model.jnt_bodyid[parts.chain[0]])):
            spec.body(model.body(body).name).gravcomp = 1
        for name in motors:
            spec.joint(name).actgravcomp = True
    return motors


def gains(model: mujoco.MjModel, qpos: np.ndarray, motors: dict[str, Motor]) -> np.ndarray:
    """[stiffness and damping, joints]: I ω² and 2 I ω for the inertia I, unless they are stated."""
    data = mujoco.MjData(model)
    data.qpos = qpos
    mujoco.mj_forward(model, data)
    found = []
    for name, motor in motors.items():
        unit, row = np.eye(model.nv)[dof := model.joint(name).dofadr[0]], np.zeros(model.nv)
        mujoco.mj_mulM(model, data, row, unit)
        inferred = row[dof] * BANDWIDTH**2, 2 * row[dof] * BANDWIDTH
        found.append(inferred if np.isnan(motor.stiffness) else (motor.stiffness, motor.damping))
    return np.array(found).T


def set_servos(
    spec: mujoco.MjSpec, motors: dict[str, Motor], kp: np.ndarray, kd: np.ndarray
) -> None:
    """Their controls are then the joints' targets."""
    servos = spec.actuators[-len(motors) :]
    for servo, motor, stiffness, damping in zip(servos, motors.values(), kp, kd, strict=True):
        _make_servo(servo, stiffness, damping)
        if motor.lag:
            servo.dyntype, servo.dynprm[0] = mujoco.mjtDyn.mjDYN_FILTEREXACT, motor.lag
        if np.isfinite(motor.torques).all():
            joint = spec.joint(servo.target)
            joint.actfrclimited, joint.actfrcrange = True, motor.torques


def _make_servo(servo: mujoco.MjsActuator, stiffness: float, damping: float) -> None:
    """Whatever defaults the file gives its actuators."""
    servo.set_to_position(kp=stiffness, kv=damping)
    servo.biasprm[:3], servo.gear = [0, -stiffness, -damping], [1, 0, 0, 0, 0, 0]
    servo.ctrllimited = servo.forcelimited = servo.actlimited = False
    servo.inheritrange, servo.armature, servo.damping = 0, 0, [0] * len(servo.damping)
    servo.dyntype, servo.actdim, servo.group = mujoco.mjtDyn.mjDYN_NONE, -1, 0


def _of_gripper(model: mujoco.MjModel, parts: Parts) -> list[int]:
    """The actuators that move only its joints, directly or by tendons."""
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    found = []
    for index, row in enumerate(model.actuator_outadr):
        entries = slice(start := data.moment_rowadr[row], start + data.moment_rownnz[row])
        moved = model.dof_jntid[data.moment_colind[entries][data.actuator_moment[entries] != 0]]
        if len(moved) and np.isin(moved, parts.gripper).all():
            found.append(index)
    return found


def _add_jaw_servos(
    spec: mujoco.MjSpec, model: mujoco.MjModel, parts: Parts, is_urdf: bool
) -> None:
    coupled = model.eq_type == mujoco.mjtEq.mjEQ_JOINT.value
    for equality in spec.equalities if is_urdf else ():  # a mimic joint is geared, and not sprung
        equality.solref, equality.solimp = [0.01, 1], [0.99, 0.999, 0.001, 0.5, 2]
    for index in parts.gripper:
        joint = spec.joint(model.joint(index).name)
        lever = 1 if model.jnt_type[index] == _SLIDE else 0.12  # m
        joint.armature = inertia = max(joint.armature, JAW_MASS * lever**2)
        if index not in model.eq_obj1id[coupled] and model.jnt_limited[index]:
            servo = spec.add_actuator(target=joint.name, trntype=_TRN.mjTRN_JOINT)
            _make_servo(servo, inertia * JAW_BANDWIDTH**2, 2 * inertia * JAW_BANDWIDTH)
            servo.ctrllimited, servo.ctrlrange = True, model.jnt_range[index]
