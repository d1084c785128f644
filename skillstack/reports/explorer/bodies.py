"""A MuJoCo body as capsules, which a page can draw without a renderer."""

import mujoco
import numpy as np
from matplotlib.colors import to_hex

from skillstack.sim.ground import BOX, HEIGHT_FIELD, PLANE, static_solids

_LONG = [mujoco.mjtGeom.mjGEOM_CAPSULE.value, mujoco.mjtGeom.mjGEOM_CYLINDER.value]


class Capsules:
    """Of the geoms that can move. Any but a sphere or a capsule is drawn along its longest side.

    A link's collision shapes are taken where it has any, as they are simpler than its meshes.
    """

    def __init__(self, model: "mujoco.MjModel"):
        self._model, self._data = model, mujoco.MjData(model)
        links, solid = model.body_weldid[model.geom_bodyid], model.geom_contype != 0
        solid |= model.geom_conaffinity != 0
        self._geoms = np.flatnonzero((links > 0) & (solid | ~np.isin(links, links[solid])))
        sizes, long = model.geom_size[self._geoms], np.isin(model.geom_type[self._geoms], _LONG)
        sphere = model.geom_type[self._geoms] == mujoco.mjtGeom.mjGEOM_SPHERE.value
        self.radii = np.where(long | sphere, sizes[:, 0], np.median(sizes, axis=1))
        self._halves = np.where(long, sizes[:, 1], sizes.max(1) - self.radii)
        self._axes = np.where(long, 2, sizes.argmax(1))
        self.sides = self._sides()
        # The boxes that are objects of their own, such as cubes, which a page draws as they are.
        bodies = model.geom_bodyid[self._geoms]
        is_loose = (model.body_rootid[bodies] == bodies) & ~np.isin(bodies, model.body_parentid)
        self.boxes = np.flatnonzero(is_loose & (model.geom_type[self._geoms] == BOX))
        self.box_colours = [
            to_hex(model.geom_rgba[self._geoms[x], :3].clip(0, 1)) for x in self.boxes
        ]

    def _sides(self) -> np.ndarray:
        """For each: 1 on the left of the first one as the file draws them, -1 on its right, or
        0."""
        ends = self.ends(self._model.qpos0)
        across = (ends[:, 1] + ends[:, 4]) / 2
        across = across - across[:1]
        return np.sign(across) * (abs(across) > 0.05 * abs(across).max(initial=1e-9))

    def corners(self, qpos: np.ndarray) -> np.ndarray:
        """Of `boxes`: [boxes, 24]."""
        self.ends(qpos)
        return np.array([self._corners(x) for x in self._geoms[self.boxes]]).reshape(-1, 24)

    def fixed(self) -> np.ndarray:
        """The corners of boxes round the solid shapes that cannot move, but for planes: [n, 24]."""
        model = self._model
        geoms = [x for x in static_solids(model) if model.geom_type[x] not in (PLANE, HEIGHT_FIELD)]
        return np.array([self._corners(x) for x in geoms]).reshape(-1, 24)

    def _corners(self, geom: int) -> np.ndarray:
        centre, half = self._model.geom_aabb[geom].reshape(2, 3)
        local = centre + half * (2 * np.array(list(np.ndindex(2, 2, 2))) - 1)
        return local @ self._data.geom_xmat[geom].reshape(3, 3).T + self._data.geom_xpos[geom]

    def ends(self, qpos: np.ndarray) -> np.ndarray:
        """[geoms, 6]: both ends of each."""
        self._data.qpos = qpos
        mujoco.mj_kinematics(self._model, self._data)
        reach = self._data.geom_xmat.reshape(-1, 3, 3)[self._geoms, :, self._axes]
        centres, reach = self._data.geom_xpos[self._geoms], reach * self._halves[:, None]
        return np.concatenate([centres - reach, centres + reach], axis=1)
