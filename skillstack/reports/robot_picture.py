"""A picture of a robot: one with legs as it stands, and an arm as it holds its object."""

from contextlib import closing
from itertools import product
from typing import NamedTuple

import mujoco
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skillstack.reports.explorer.bodies import Capsules
from skillstack.sim.arm.arm import Arm
from skillstack.sim.legged.robot import LeggedRobot

SIZE = 480  # pixels
AZIMUTHS = {"from the side": 90, "from the front": 180, "from above and ahead": 140}


class Subject(NamedTuple):
    model: mujoco.MjModel
    qpos: np.ndarray
    marks: np.ndarray  # places for green discs
    mark_radius: float


def standing_picture(robot: LeggedRobot, has_opengl: bool) -> Figure:
    """With the feet marked."""
    subject = Subject(
        robot.model, robot.standing, robot.feet.at_rest * [1, 1, 0], 0.14 * robot.leg_length
    )
    return _views(
        subject, np.array([0, 0, 0.8 * robot.standing[2]]), 3.6 * robot.leg_length, has_opengl
    )


def arm_picture(arm: Arm, qpos: np.ndarray, has_opengl: bool) -> Figure:
    """With the corners of the workspace marked."""
    box, cube = np.array(arm.settings.workspace), arm.settings.cube
    subject = Subject(
        arm.scene.model, qpos, np.array(list(product(*box.T))) - [0, 0, cube / 2], cube / 4
    )
    mujoco.mj_kinematics(subject.model, data := mujoco.MjData(subject.model))
    base = data.joint(arm.settings.joints[0]).xanchor
    reach = np.linalg.norm(box.mean(0)[:2] - base[:2]) + np.ptp(box[:, 0]) / 2
    middle = np.r_[0.6 * box.mean(0)[:2] + 0.4 * base[:2], box[0, 2] + 0.4 * reach]
    return _views(subject, middle, 1.9 * reach, has_opengl)


def _views(subject: Subject, middle: np.ndarray, distance: float, has_opengl: bool) -> Figure:
    """Three. Without OpenGL, its shapes are drawn as thick lines."""
    figure = Figure(figsize=(3 * SIZE / 100, SIZE / 100 + 0.35), layout="constrained")
    for panel, (title, azimuth) in zip(figure.subplots(1, 3), AZIMUTHS.items(), strict=True):
        camera = mujoco.MjvCamera()
        camera.lookat, camera.distance = middle, distance
        camera.azimuth, camera.elevation = azimuth, -25 if azimuth % 90 else -4
        (_render if has_opengl else _sketch)(panel, subject, camera)
        panel.set_title(title)
        panel.set_axis_off()
    return figure


def _render(panel: Axes, subject: Subject, camera: mujoco.MjvCamera) -> None:
    data = mujoco.MjData(subject.model)
    data.qpos = subject.qpos
    mujoco.mj_forward(subject.model, data)
    with closing(mujoco.Renderer(subject.model, SIZE, SIZE)) as renderer:
        renderer.update_scene(data, camera)
        scene = renderer.scene
        for mark in subject.marks:
            mujoco.mjv_initGeom(
                scene.geoms[scene.ngeom],
                mujoco.mjtGeom.mjGEOM_CYLINDER,
                size=np.array([subject.mark_radius, 0.001, 0]),
                pos=mark,
                mat=np.eye(3).flatten(),
                rgba=np.array([0.1, 0.7, 0.2, 1], dtype=np.float32),
            )
            scene.ngeom += 1
        panel.imshow(renderer.render())


def _sketch(panel: Axes, subject: Subject, camera: mujoco.MjvCamera) -> None:
    azimuth, elevation = np.radians([camera.azimuth, camera.elevation])
    right = np.array([np.sin(azimuth), -np.cos(azimuth), 0])
    up = np.r_[-np.sin(elevation) * np.array([np.cos(azimuth), np.sin(azimuth)]), np.cos(elevation)]
    view, capsules = np.stack([right, up], axis=1), Capsules(subject.model)
    half = 0.41 * camera.distance  # what MuJoCo's camera sees, with its 45 degrees
    points_per_metre = 72 * SIZE / 100 / (2 * half)
    for ends, radius in zip(capsules.ends(subject.qpos), capsules.radii, strict=True):
        line = (ends.reshape(2, 3) - camera.lookat) @ view + [[0, 0], [1e-4, 0]]
        width = 2 * radius * points_per_metre
        panel.plot(*line.T, color="steelblue", alpha=0.6, lw=width, solid_capstyle="round")
    panel.plot(*((subject.marks - camera.lookat) @ view).T, "o", color="green")
    panel.set(xlim=(-half, half), ylim=(-half, half), aspect="equal")
