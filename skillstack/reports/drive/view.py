"""The 3-D picture of a session."""

from typing import Any

import mujoco
import numpy as np
import viser

from skillstack.reports.drive.meshes import meshes
from skillstack.reports.drive.session import Session
from skillstack.sim.ground import PLANE

GHOST, TARGET = (90, 190, 100), (230, 50, 50)


class View:
    def __init__(self, server: viser.ViserServer, session: Session):
        self.server, self.session, scene = server, session, server.scene
        model, data, size = session.model, session.data, session.size
        self._ghost_data, self._bodies, self._ghosts = mujoco.MjData(model), [], []
        # A walking robot stays at the origin, and the world moves by, so that the camera is the
        # user's.
        self._world = scene.add_frame("/world", show_axes=False)
        self._follows = "workspace" not in session.stack.top.interface.robot and model.nbody > 1
        self._ghost = scene.add_frame("/world/ghost", show_axes=False, visible=False)
        has_ghost = session.predicted_pose() is not None
        for index, (body, rgba, vertices, faces) in enumerate(meshes(model)):
            shape = {
                "vertices": vertices.astype(np.float32),
                "faces": faces,
                "flat_shading": True,
                "cast_shadow": False,
                "receive_shadow": False,
            }
            mesh = scene.add_mesh_simple(
                f"/world/{index}",
                color=rgba[:3],
                opacity=None if rgba[3] == 1 else rgba[3],
                position=data.xpos[body],
                wxyz=data.xquat[body],
                **shape,
            )
            if model.body_treeid[body] >= 0:
                self._bodies.append((body, mesh))
                if has_ghost and model.body_rootid[body] == 1:
                    self._ghosts.append(
                        (
                            body,
                            scene.add_mesh_simple(
                                f"/world/ghost/{index}", color=GHOST, opacity=0.3, **shape
                            ),
                        )
                    )
        planes = np.flatnonzero((model.geom_type == PLANE) & (data.geom_xmat[:, 8] > 0.99))
        self.floor = float(data.geom_xpos[planes, 2].max()) if len(planes) else 0.0
        cell = 10 ** np.round(np.log10(size) - 0.2) / 2
        if len(planes):
            scene.add_grid(
                "/world/floor",
                infinite_grid=True,
                cell_size=cell,
                section_size=10 * cell,
                position=(0, 0, self.floor),
                shadow_opacity=0,
            )
        self._target = scene.add_icosphere(
            "/world/target",
            0.06 * size if not self._follows else 0.25 * size,
            TARGET,
            opacity=0.6,
            visible=False,
        )
        self._middle = np.zeros(3)
        if not self._follows and model.nbody > 1:
            box = np.array(session.stack.top.interface.robot["workspace"])
            self._middle, self.floor = np.r_[box.mean(0)[:2], box[0, 2]], box[0, 2]
        server.initial_camera.position = size * np.array(
            [-3.2, -2.4, 2.4] if self._follows else [2.4, -2.0, 2.0]
        )
        server.initial_camera.look_at = (0, 0, 0 if self._follows else 0.4 * size)
        self.update(ghost=False)

    def update(self, ghost: bool) -> None:
        session, pose = self.session, self.session.predicted_pose() if ghost else None
        if self._follows:
            way = session.data.xpos[1] - self._middle
            self._middle += way * (1 if np.linalg.norm(way) > 2 * session.size else 0.15)
        with self.server.atomic():
            self._world.position = -self._middle
            _place(self._bodies, session.data)
            self._ghost.visible, self._target.visible = pose is not None, session.target is not None
            if pose is not None:
                self._ghost_data.qpos = pose
                mujoco.mj_kinematics(session.model, self._ghost_data)
                _place(self._ghosts, self._ghost_data)
            if (target := session.target) is not None:
                self._target.position = np.r_[target, self.floor][:3]

    def place_under(
        self, origin: tuple[float, ...], direction: tuple[float, ...]
    ) -> np.ndarray | None:
        """The x and y at which a click's ray meets the level of the floor, or of an arm's
        objects."""
        start = np.array(origin) + self._middle
        if direction[2] >= 0:
            return None
        return (start + (self.floor - start[2]) / direction[2] * np.array(direction))[:2]


def _place(handles: list[tuple[int, Any]], data: mujoco.MjData) -> None:
    for body, handle in handles:
        handle.position, handle.wxyz = data.xpos[body].copy(), data.xquat[body].copy()
