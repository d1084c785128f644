"""Putting a robot in its world: the rest of its own file, a scene's file, or generated ground."""

from dataclasses import replace
from functools import lru_cache
from os import PathLike
from typing import Literal

import mujoco
import numpy as np
import torch
from scipy.spatial.transform import Rotation

from skillstack.core.errors import SkillstackError, located
from skillstack.sim.files import looks, robot_files
from skillstack.sim.files.specs import add_floor, attach_scene
from skillstack.sim.ground import HeightMap, static_solids
from skillstack.sim.legged.anatomy import ROOT, Anatomy
from skillstack.sim.legged.assembly import assembled
from skillstack.sim.legged.preparation import CONTACT_SETTINGS
from skillstack.sim.legged.robot import LeggedRobot
from skillstack.sim.legged.sensors import ANYTHING
from skillstack.sim.scene import Scene
from skillstack.sim.terrain import RoughTerrain, rough_terrain

Terrain = Literal["flat", "rough"]
# The height scan's points, ahead of the trunk and to its left, in leg lengths.
SCAN = np.array(
    [(x, y) for y in (-0.4, 0.4) for x in np.linspace(-1.1, 1.7, 11)]
    + [(x, y) for y in (-0.95, 0.95) for x in (-0.55, 0.55)]
)


def in_world(
    robot: LeggedRobot, scene: str | PathLike[str] | None = None, terrain: Terrain | None = None
) -> LeggedRobot:
    """With neither, the world is that of the robot's run or file. Callers share the result."""
    if scene is not None and terrain is not None:
        raise SkillstackError("Give scene or terrain, not both. A scene's file has its own ground.")
    with located(f"The scene {scene}" if scene else "The robot's world"):
        source = None if terrain else robot_files.scene_in(robot.source)
        if scene is not None:
            source = robot_files.read(robot_files.locate(scene, "scene"))
            source = robot_files.scene_in(source) or source
        return _in_world(robot, source, terrain)


@lru_cache(maxsize=4)
def _in_world(robot: LeggedRobot, source: bytes | None, terrain: Terrain | None) -> LeggedRobot:
    file, start, rough = robot.file, robot.file.start * [0, 0, 0, 1], None
    notes = [*robot.notes]
    if source is not None:
        spec, start = _with_scene(robot, source), np.array([0, 0, robot.leg_length, 0])
    elif terrain == "rough":
        spec = _with_terrain(robot, rough := rough_terrain(robot.leg_length))
    elif terrain is None and file.whole is not None:
        spec, start = file.whole.copy(), file.start
    else:
        return replace(robot, start=start)
    if file.whole is not None and (source or terrain):
        notes.append(
            f"The {'scene' if source else 'terrain'} replaces the world in the robot's file."
        )
    looks.light_up(spec)
    with robot_files.explained():
        mujoco.mj_kinematics(model := spec.compile(), data := mujoco.MjData(model))
        start = _site(model, data, "start", robot.leg_length, start)
        ground = HeightMap(model, data, robot.leg_length)
        if ground.height(torch.from_numpy(start[:3])) == ground.void:
            notes.append("There is no ground where it starts, so it gets a flat floor.")
            _add_floor(spec)
            model = spec.compile()
        if source or terrain or spec.geom(looks.FLOOR) is not None:
            _pair_up(spec, model, robot)
        solids = static_solids(model)
        floor = ANYTHING if model.geom_bodyid[solids].any() else None
        floor = model.geom(solids[0]).name if len(solids) == 1 else floor
        model = assembled(spec, robot.settings, file, robot.feet, floor, robot.max_delay)
    mujoco.mj_kinematics(model, data := mujoco.MjData(model))
    ground, settings = HeightMap(model, data, robot.leg_length), robot.settings
    if settings.scan is None and not ground.is_level:
        settings = replace(settings, scan=(robot.leg_length * SCAN).round(4).tolist())
    roots = [
        x
        for x in range(ROOT + 1, model.nbody)
        if model.body_rootid[x] == x and model.body_jntnum[x]
    ]
    objects = {model.body(x).name: x for x in roots}
    notes.append(
        f"Its world has {len(solids)} fixed shapes, and {', '.join(objects) or 'nothing'} to move."
    )
    sensors = [x.name for x in spec.sensors if x.name]
    scene = Scene(model, robot.scene.substeps, objects | {"robot": ROOT}, ground, sensors)
    return replace(
        robot,
        scene=scene,
        settings=settings,
        start=start,
        notes=notes,
        scene_source=source,
        terrain=rough,
    )


def fixed_sites(model: mujoco.MjModel) -> dict[str, np.ndarray]:
    """The places of those with a name."""
    mujoco.mj_kinematics(model, data := mujoco.MjData(model))
    fixed = np.flatnonzero(model.body_treeid[model.site_bodyid] < 0)
    return {name: data.site_xpos[x].copy() for x in fixed if (name := model.site(x).name)}


def standing_at(robot: LeggedRobot, qpos: np.ndarray, start: np.ndarray) -> np.ndarray:
    """A pose over the origin of a flat floor, moved to the x, y, z and yaw of `start`.

    It leans with the ground there. z only tells a floor from the one above or below it.
    """
    turn = Rotation.from_rotvec([0, 0, start[3]])
    feet = turn.apply(robot.feet.at_rest * [1, 1, 0])
    heights = np.zeros(len(feet)) + np.asarray(
        robot.scene.ground.height(torch.from_numpy(feet + start[:3]))
    )
    across = feet[:, :2] - feet[:, :2].mean(0)
    slope = np.linalg.lstsq(across, heights - heights.mean(), rcond=0.05)[0].clip(-0.6, 0.6)
    if (steepness := np.linalg.norm(slope)) > 1e-6:
        axis = np.array([slope[1], -slope[0], 0]) / steepness
        turn = Rotation.from_rotvec(np.arctan(steepness) * axis) * turn
    base = np.r_[start[:2], (heights - feet[:, :2] @ slope).max()]
    orientation = (turn * Rotation.from_quat(qpos[3:7], scalar_first=True)).as_quat(
        scalar_first=True
    )
    return np.r_[base + turn.apply(qpos[:3]), orientation, qpos[7:]]


def lifted_clear(robot: LeggedRobot, qpos: np.ndarray) -> np.ndarray:
    """The world's qpos, with the robot raised until no part of it is inside a step.

    If half a leg's length is not enough, it is beside a wall, and stays where it was.
    """
    model, data = robot.model, robot.scratch
    for lift in np.linspace(0, robot.leg_length / 2, 13):
        data.qpos[:] = qpos
        data.qpos[2] += lift
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        is_own = model.body_rootid[model.geom_bodyid[data.contact.geom]] == ROOT
        if not (data.contact.dist[is_own.sum(-1) == 1] < 0).any():
            return data.qpos.copy()
    return qpos


def _site(
    model: mujoco.MjModel, data: mujoco.MjData, name: str, length: float, default: np.ndarray
) -> np.ndarray:
    index = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_SITE, name)
    if index < 0 or model.body_rootid[model.site_bodyid[index]] == ROOT:
        return default
    ahead = data.site_xmat[index].reshape(3, 3)[:, 0]
    return np.r_[data.site_xpos[index] + [0, 0, length], np.arctan2(ahead[1], ahead[0])]


def _add_floor(spec: mujoco.MjSpec) -> None:
    floor = add_floor(spec, looks.FLOOR)
    if spec.material(looks.FLOOR) is None:
        looks.paint(spec, floor.name)
    floor.material, floor.rgba, floor.group = looks.FLOOR, [1, 1, 1, 1], 0


def _with_terrain(robot: LeggedRobot, terrain: RoughTerrain) -> mujoco.MjSpec:
    spec = robot.file.spec.copy()
    floor = spec.geom(robot.file.floor)
    for index, (centre, half_sizes, rotation) in enumerate(terrain.blocks):
        block = spec.worldbody.add_geom(
            name=f"skillstack_block_{index}", type=mujoco.mjtGeom.mjGEOM_BOX
        )
        block.pos, block.size = centre, half_sizes
        block.quat = Rotation.from_rotvec(rotation).as_quat(scalar_first=True)
        block.group, block.material = 0, ""
        block.rgba = [*(np.array([0.62, 0.56, 0.48]) + 0.14 * (index % 2)), 1]
        for key in CONTACT_SETTINGS.split():
            setattr(block, key, getattr(floor, key))
    return spec


def _with_scene(robot: LeggedRobot, source: bytes) -> mujoco.MjSpec:
    spec = robot.file.spec.copy()
    for pair in [x for x in spec.pairs if robot.file.floor in (x.geomname1, x.geomname2)]:
        spec.delete(pair)
    spec.delete(spec.geom(robot.file.floor))
    attach_scene(spec, source)
    return spec


def _pair_up(spec: mujoco.MjSpec, model: mujoco.MjModel, robot: LeggedRobot) -> None:
    """Whatever of the robot can touch a floor must touch this ground, whatever its bit masks."""
    alone = Anatomy(robot.alone, robot.file.floor, robot.settings.joints)
    own = [model.geom(robot.alone.geom(each).name) for each in alone.solid]
    paired = {frozenset((each.geomname1, each.geomname2)) for each in spec.pairs}
    for solid in map(model.geom, static_solids(model)):
        if not any(x.contype & solid.conaffinity or x.conaffinity & solid.contype for x in own):
            for geom in (x for x in own if frozenset((x.name, solid.name)) not in paired):
                spec.add_pair(geomname1=geom.name, geomname2=solid.name)
