"""Walls around a legged robot."""

import mujoco
import numpy as np

from skillstack.sim.legged.anatomy import ROOT
from skillstack.sim.legged.assembly import assembled
from skillstack.sim.legged.robot import LeggedRobot

HEIGHT = 2.0  # of the robot's top, so that it cannot climb over
DRAWN = 0.2  # the share of that height that is drawn, so that a camera can see the robot


def diameter(robot: LeggedRobot) -> float:
    """Of the circle about its root in which it can turn on the spot."""
    corners = _corners(robot)
    return 2 * float(np.linalg.norm(corners[:, :2] - robot.standing[:2], axis=1).max())


def with_walls(robot: LeggedRobot, walls: np.ndarray) -> LeggedRobot:
    """walls: [walls, 4], each one's x, y, half width and half depth.

    Whatever collides with the floor collides with them, by its bit masks or by a contact pair.
    """
    spec, floor = robot.file.spec.copy(), robot.file.floor
    pairs = [{each.geomname1, each.geomname2} for each in spec.pairs]
    paired = [name for pair in pairs if floor in pair for name in pair - {floor}]
    half_height = HEIGHT * _corners(robot)[:, 2].max() / 2
    for index, (x, y, half_width, half_depth) in enumerate(walls):
        wall = spec.worldbody.add_geom(
            name=f"skillstack_wall_{index}",
            type=mujoco.mjtGeom.mjGEOM_BOX,
            rgba=[0, 0, 0, 0],
        )
        wall.pos, wall.size = [x, y, half_height], [half_width, half_depth, half_height]
        wall.contype = wall.conaffinity = 0x7FFF
        wall.condim, wall.margin, wall.group, wall.material = 3, 0, 0, ""
        base = spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, rgba=[0.4, 0.45, 0.55, 1])
        base.pos, base.size = wall.pos * [1, 1, DRAWN], wall.size * [1, 1, DRAWN]
        base.contype, base.conaffinity, base.group, base.material = 0, 0, 0, ""
        for name in paired:
            spec.add_pair(geomname1=name, geomname2=wall.name)
    return robot.in_model(
        assembled(spec, robot.settings, robot.file, robot.feet, floor, robot.max_delay)
    )


def _corners(robot: LeggedRobot) -> np.ndarray:
    """Of the bounding boxes of the standing robot's geoms, in the world's frame."""
    model, data = robot.alone, mujoco.MjData(robot.alone)
    data.qpos = robot.standing
    mujoco.mj_kinematics(model, data)
    own = model.body_rootid[model.geom_bodyid] == ROOT
    signs = np.array(list(np.ndindex(2, 2, 2))) * 2 - 1
    local = model.geom_aabb[own, None, :3] + signs * model.geom_aabb[own, None, 3:]
    rotated = np.einsum("gij,gcj->gci", data.geom_xmat[own].reshape(-1, 3, 3), local)
    return (data.geom_xpos[own, None] + rotated).reshape(-1, 3)
