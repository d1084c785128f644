"""A picture of a robot in its standing pose."""

from contextlib import closing

import mujoco
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skillstack.reports.explorer.bodies import Capsules
from skillstack.sim.legged.robot import LeggedRobot

SIZE = 480  # pixels
AZIMUTHS = {"from the side": 90, "from the front": 180, "from above and ahead": 140}


def standing_picture(robot: LeggedRobot, has_opengl: bool) -> Figure:
    """Three views, with the feet marked. Without OpenGL, its shapes are drawn as thick lines."""
    figure = Figure(figsize=(3 * SIZE / 100, SIZE / 100 + 0.35), layout="constrained")
    for panel, (title, azimuth) in zip(figure.subplots(1, 3), AZIMUTHS.items(), strict=True):
        camera = mujoco.MjvCamera()
        camera.lookat, camera.distance = [0, 0, 0.8 * robot.standing[2]], 3.6 * robot.leg_length
        camera.azimuth, camera.elevation = azimuth, -25 if azimuth % 90 else -4
        (_render if has_opengl else _sketch)(panel, robot, camera)
        panel.set_title(title)
        panel.set_axis_off()
    return figure


def _render(panel: Axes, robot: LeggedRobot, camera: mujoco.MjvCamera) -> None:
    data = mujoco.MjData(robot.model)
    data.qpos = robot.standing
    mujoco.mj_forward(robot.model, data)
    with closing(mujoco.Renderer(robot.model, SIZE, SIZE)) as renderer:
        renderer.update_scene(data, camera)
        scene = renderer.scene
        for x, y, _ in robot.feet.at_rest:
            mujoco.mjv_initGeom(
                scene.geoms[scene.ngeom],
                mujoco.mjtGeom.mjGEOM_CYLINDER,
                size=np.array([0.14 * robot.leg_length, 0.001, 0]),
                pos=np.array([x, y, 0]),
                mat=np.eye(3).flatten(),
                rgba=np.array([0.1, 0.7, 0.2, 1], dtype=np.float32),
            )
            scene.ngeom += 1
        panel.imshow(renderer.render())


def _sketch(panel: Axes, robot: LeggedRobot, camera: mujoco.MjvCamera) -> None:
    azimuth, elevation = np.radians([camera.azimuth, camera.elevation])
    right = np.array([np.sin(azimuth), -np.cos(azimuth), 0])
    up = np.r_[-np.sin(elevation) * np.array([np.cos(azimuth), np.sin(azimuth)]), np.cos(elevation)]
    view, capsules = np.stack([right, up], axis=1), Capsules(robot.model)
    half = 0.41 * camera.distance  # what MuJoCo's camera sees, with its 45 degrees
    points_per_metre = 72 * SIZE / 100 / (2 * half)
    for ends, radius in zip(capsules.ends(robot.standing), capsules.radii, strict=True):
        line = (ends.reshape(2, 3) - camera.lookat) @ view + [[0, 0], [1e-4, 0]]
        width = 2 * radius * points_per_metre
        panel.plot(*line.T, color="steelblue", alpha=0.6, lw=width, solid_capstyle="round")
    panel.plot(*((robot.feet.at_rest - camera.lookat) @ view).T, "o", color="green")
    panel.set(xlim=(-half, half), ylim=(-half, half), aspect="equal")
