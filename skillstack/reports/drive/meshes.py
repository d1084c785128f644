"""A MuJoCo model's visible shapes as triangles, merged for each body and colour."""

from collections import defaultdict
from typing import NamedTuple

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

from skillstack.sim.files.looks import VISIBLE_GROUPS
from skillstack.sim.ground import HEIGHT_FIELD, MESH, PLANE, geom_points


class Mesh(NamedTuple):
    body: int
    rgba: tuple[float, ...]
    vertices: np.ndarray  # in that body's frame
    faces: np.ndarray


def meshes(model: mujoco.MjModel) -> list[Mesh]:
    """Without planes, which have no end."""
    merged = defaultdict(list)
    for geom in np.flatnonzero((model.geom_group < VISIBLE_GROUPS) & (model.geom_type != PLANE)):
        material = model.geom_matid[geom]
        is_default = np.allclose(model.geom_rgba[geom], [0.5, 0.5, 0.5, 1])
        rgba = model.mat_rgba[material] if material >= 0 and is_default else model.geom_rgba[geom]
        vertices, faces = _triangles(model, int(geom))
        mujoco.mju_quat2Mat(turn := np.zeros(9), model.geom_quat[geom])
        if rgba[3] > 0:
            placed = vertices @ turn.reshape(3, 3).T + model.geom_pos[geom]
            merged[int(model.geom_bodyid[geom]), tuple(rgba.tolist())].append((placed, faces))
    found = []
    for (body, rgba), parts in merged.items():
        offsets = np.cumsum([0, *(len(each) for each, _ in parts)])
        faces = np.vstack(
            [each + offset for (_, each), offset in zip(parts, offsets, strict=False)]
        )
        found.append(Mesh(body, rgba, np.vstack([each for each, _ in parts]), faces))
    return found


def _triangles(model: mujoco.MjModel, geom: int) -> tuple[np.ndarray, np.ndarray]:
    kind, data = model.geom_type[geom], model.geom_dataid[geom]
    if kind == HEIGHT_FIELD:
        (rows, columns), (x, y, z, _) = (
            (model.hfield_nrow[data], model.hfield_ncol[data]),
            model.hfield_size[data],
        )
        grid = np.meshgrid(np.linspace(-x, x, columns), np.linspace(-y, y, rows))
        heights = z * model.hfield_data[model.hfield_adr[data] :][: rows * columns]
        corner = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1, 1)
        faces = corner + np.array([[0, 1, columns + 1], [0, columns + 1, columns]])
        return np.c_[grid[0].flat, grid[1].flat, heights], faces.reshape(-1, 3)
    points = geom_points(model, geom)
    if kind == MESH:
        return points, model.mesh_face[model.mesh_faceadr[data] :][: model.mesh_facenum[data]]
    hull = ConvexHull(points)
    a, b, c = points[hull.simplices].transpose(1, 0, 2)
    is_inside_out = (np.cross(b - a, c - a) * hull.equations[:, :3]).sum(1) < 0
    return points, np.where(is_inside_out[:, None], hull.simplices[:, ::-1], hull.simplices)
