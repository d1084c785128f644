"""A MuJoCo body as capsules, which a page can draw without a renderer."""

import mujoco
import numpy as np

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

    def ends(self, qpos: np.ndarray) -> np.ndarray:
        """[geoms, 6]: both ends of each."""
        self._data.qpos = qpos
        mujoco.mj_kinematics(self._model, self._data)
        reach = self._data.geom_xmat.reshape(-1, 3, 3)[self._geoms, :, self._axes]
        centres, reach = self._data.geom_xpos[self._geoms], reach * self._halves[:, None]
        return np.concatenate([centres - reach, centres + reach], axis=1)
