"""From a user's file to an arm that is ready to work: its model, and its settings."""

import mujoco
import numpy as np
import torch

from skillstack.core.errors import SkillstackError
from skillstack.sim.arm import drives, gripper, workspace
from skillstack.sim.arm.anatomy import Parts, below, bolted, find_parts, solid_points
from skillstack.sim.arm.kinematics import Chain
from skillstack.sim.arm.settings import ArmOverrides, ArmSettings
from skillstack.sim.files import looks
from skillstack.sim.files.actuators import Motor
from skillstack.sim.files.robot_files import NOTE, explained
from skillstack.sim.files.specs import add_floor, attach_scene, settle_options
from skillstack.sim.ground import static_solids

RATE, TIME_STEP, STEP = 20.0, 0.005, 0.6  # Hz, s, and sides of a cube in each action
CUBE, CUBE_OF_REACH, CUBE_OF_GAP = 0.04, 0.058, 0.56  # the least of these: m, and two shares


def prepared(
    source: bytes, scene: bytes | None, given: ArmOverrides
) -> tuple[mujoco.MjSpec, ArmSettings]:
    spec, model = bolted(source)
    parts = find_parts(model, given.gripper)
    notes = [each.data for each in spec.texts if each.name.startswith(NOTE)]
    for key in spec.keys:
        spec.delete(key)
    motors, timestep = drives.take_motors(spec, model, parts, notes), settle_options(spec, notes)
    looks.reveal(spec, model, model.body_rootid[model.jnt_bodyid[parts.chain[0]]])
    if scene is not None:
        attach_scene(spec, scene)
    with explained():
        model = spec.compile()
    travel, hand = gripper.measure(model, parts), model.jnt_bodyid[parts.chain[-1]]
    objects, middle, size = _own_objects(model)
    reach = _reach(model, parts, travel)
    widest = CUBE_OF_GAP * travel.gaps.max()
    cube = given.cube or size or max(round(min(CUBE, CUBE_OF_REACH * reach, widest), 3), 0.002)
    if cube > 0.9 * travel.gaps.max():
        raise SkillstackError(
            f"Its gripper opens by {travel.gaps.max():.3f} m, too little for {cube:.3f} m."
        )
    if gripper.slice_jaws(spec, model, hand, travel, cube):
        notes.append(
            "The jaws' meshes collide as slabs, since their convex hulls would fill the gap."
        )
    with explained():
        model = spec.compile()

    limits, point = _limits(model, motors), travel.point(cube)
    chain = Chain(model, list(motors), point.tolist(), cube)
    base = model.body_rootid[hand]
    has_ground = (model.body_rootid[model.geom_bodyid[static_solids(model)]] != base).any()
    search = workspace.Search(model, parts, chain, travel, limits, has_ground)
    pose, box = search.layout(reach, middle, _checked_box(given.workspace))
    qpos = travel.at(opening := min(gripper.OPEN * cube, travel.gaps.max()), travel.qpos)
    qpos[model.jnt_qposadr[parts.chain]] = pose
    kp, kd = (
        inferred if own is None else _per_joint(key, own, len(pose))
        for key, own, inferred in zip(
            ("stiffness", "damping"),
            (given.stiffness, given.damping),
            drives.gains(model, qpos, motors),
            strict=True,
        )
    )
    drives.set_servos(spec, motors, kp, kd)
    if not has_ground:
        _add_table(spec, box[0, 2] - cube / 2, 1.5 * reach + abs(search.base[:2]).max(), cube)
    looks.light_up(spec)
    if spec.option.impratio == 1:  # with MuJoCo's default, whatever is held creeps out
        spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
        notes.append(
            "Friction has an elliptic cone with impratio=10, so that a grip does not creep."
        )
    is_servo = model.actuator_biasprm[: travel.controls.shape[1], 1].all()
    entries, here = model.jnt_qposadr[parts.gripper], chain.hand(torch.from_numpy(pose))[:3, 3]
    return spec, ArmSettings(
        joints=list(motors),
        pose=pose.tolist(),
        stiffness=kp.tolist(),
        damping=kd.tolist(),
        lag=[motor.lag for motor in motors.values()],
        speed_limit=[motor.speed_limit for motor in motors.values()],
        min_target=limits[0].tolist(),
        max_target=limits[1].tolist(),
        gripper=[model.joint(each).name for each in parts.gripper],
        open=(travel.at(opening, travel.controls) if is_servo else travel.controls[-1]).tolist(),
        closed=travel.controls[0].tolist(),
        open_pose=qpos[entries].tolist(),
        closed_pose=travel.qpos[0, entries].tolist(),
        opening=float(opening),
        jaws=[model.body(each).name for each in travel.jaws],
        point=point.tolist(),
        outline=workspace.outline(model, qpos, parts, here.numpy(), cube).round(4).tolist(),
        cube=float(cube),
        objects=objects,
        workspace=box.round(5).tolist(),
        hand_limits=(box + cube * np.array([[-1, -1, 0], [1, 1, 1]])).round(5).tolist(),
        step=round(STEP * cube * RATE / (given.rate or RATE), 6),
        rate=given.rate or RATE,
        timestep=given.timestep or timestep or TIME_STEP,
        notes=notes,
    )


def _own_objects(model: mujoco.MjModel) -> tuple[list[str], np.ndarray | None, float | None]:
    """The names of its free bodies, the middle of their x and y, and the first one's height."""
    bodies = model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE.value]
    mujoco.mj_kinematics(model, data := mujoco.MjData(model))
    shapes = {x: found for x in bodies if len(found := solid_points(model, data, below(model, x)))}
    if not shapes:
        return [], None, None
    height = round(float(np.ptp(next(iter(shapes.values()))[:, 2])), 5)
    return [model.body(x).name for x in shapes], data.xpos[list(shapes), :2].mean(0), height


def _reach(model: mujoco.MjModel, parts: Parts, travel: gripper.Travel) -> float:
    """The lengths of its links, from the second joint to the fingertips."""
    mujoco.mj_kinematics(model, data := mujoco.MjData(model))
    hand = data.body(model.jnt_bodyid[parts.chain[-1]])
    places = np.vstack(
        [data.xanchor[parts.chain[1:]], hand.xpos + hand.xmat.reshape(3, 3) @ travel.middles[0]]
    )
    return float(np.linalg.norm(np.diff(places, axis=0), axis=1).sum())


def _limits(model: mujoco.MjModel, motors: dict[str, Motor]) -> np.ndarray:
    """Of the targets, [2, joints]. A joint with none gets a whole turn each way."""
    ids = [model.joint(name).id for name in motors]
    ranges = np.where(model.jnt_limited[ids, None], model.jnt_range[ids], [-2 * np.pi, 2 * np.pi])
    low, high = np.array([motor.targets for motor in motors.values()]).T
    return np.stack([ranges[:, 0].clip(min=low), ranges[:, 1].clip(max=high)])


def _checked_box(corners: list[list[float]] | None) -> np.ndarray | None:
    if corners is not None and not np.less(corners[0], corners[1]).all():
        raise SkillstackError(
            f"workspace must be its lowest corner and then its highest: {corners}."
        )
    return None if corners is None else np.array(corners)


def _per_joint(key: str, given: object, count: int) -> np.ndarray:
    if np.size(given) not in (1, count):  # type: ignore[arg-type]
        raise SkillstackError(f"{key} must be one number, or one for each of the {count} joints.")
    return np.zeros(count) + np.array(given)


def _add_table(spec: mujoco.MjSpec, height: float, half_side: float, cube: float) -> None:
    table = add_floor(spec, "skillstack_table")
    table.pos[2], table.size = height, [half_side, half_side, 0.1]
    looks.paint(spec, table.name)
    spec.material(looks.FLOOR).texrepeat = [0.4 / cube] * 2
