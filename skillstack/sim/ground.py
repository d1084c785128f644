"""The height of whatever is solid and fixed in a MuJoCo model: floors, stairs, meshes, fields."""

from functools import cache
from typing import Any

import numpy as np
import torch
from scipy.spatial import ConvexHull
from torch import Tensor

from skillstack.core.constants import constant

PLANE, HEIGHT_FIELD, SPHERE, CAPSULE, ELLIPSOID, CYLINDER, BOX, MESH = range(8)  # MuJoCo's types
CELLS_PER_LENGTH, MAX_CELLS = 30, 4_000_000
STEEPEST = 0.2  # the least z of a plane's normal. Beyond that it is a wall, and has no height.


def is_static(model: Any) -> np.ndarray:
    """For each geom."""
    return model.body_treeid[model.geom_bodyid] < 0


def static_solids(model: Any) -> np.ndarray:
    solid = (model.geom_contype | model.geom_conaffinity) != 0
    solid[model.pair_geom1] = solid[model.pair_geom2] = True
    return np.flatnonzero(solid & is_static(model))


class HeightMap:
    """Planes exactly, and the rest on a grid. A cell has two layers, so that a ceiling or a table
    is the ground only for a point that is no lower than it.

    data: with the model's kinematics computed.
    length: the scale of whoever walks there, which sets the cell and the room that it needs.
    """

    def __init__(self, model: Any, data: Any, length: float):
        geoms, self._length = static_solids(model), length
        frames = data.geom_xmat.reshape(-1, 3, 3)
        planes = [x for x in geoms if model.geom_type[x] == PLANE and frames[x, 2, 2] > STEEPEST]
        # z = a x + b y + c, for each row.
        self._planes = np.array(
            [
                np.r_[-frames[x, :2, 2], frames[x, :, 2] @ data.geom_xpos[x]] / frames[x, 2, 2]
                for x in planes
            ]
        ).reshape(-1, 3)
        shapes = {
            x: geom_points(model, x) @ frames[x].T + data.geom_xpos[x]
            for x in geoms
            if model.geom_type[x] != PLANE
        }
        points = np.vstack([*shapes.values(), np.zeros((0 if shapes else 1, 3))])
        self.bounds = np.stack([points[:, :2].min(0), points[:, :2].max(0)])
        self.void = points[:, 2].min() - 2 * length  # the height where there is no ground
        extent = self.bounds[1] - self.bounds[0]
        self._cell = max(
            length / CELLS_PER_LENGTH, np.sqrt(extent.prod() / MAX_CELLS), extent.max() / 20_000
        )
        self._origin = self.bounds[0] - 1.5 * self._cell  # so that its border is empty
        size = (extent / self._cell).astype(int) + 4
        # The top of the lower layer, and the bottom and the top of the upper one.
        self._layers = np.full((*size, 3), [-np.inf, np.inf, -np.inf], np.float32)
        for geom in sorted(shapes, key=lambda x: shapes[x][:, 2].min()):
            self._add(model, data, geom, shapes[geom])
        self._on = cache(lambda device: torch.from_numpy(self._layers).flatten(0, 1).to(device))

    @property
    def is_level(self) -> bool:
        tops = self._layers[..., 0][np.isfinite(self._layers[..., 0])]
        heights = np.r_[tops.min(initial=np.inf), tops.max(initial=-np.inf)] if len(tops) else []
        heights = np.r_[heights, self._planes[:, 2]]
        return not self._planes[:, :2].any() and (not len(heights) or np.ptp(heights) < 1e-3)

    def height(self, points: Tensor) -> Tensor:
        xy, (rows, columns, _) = points[..., :2], self._layers.shape
        row, column = ((xy - constant(self._origin, xy)) / self._cell).long().unbind(-1)
        index = row.clamp(0, rows - 1) * columns + column.clamp(0, columns - 1)
        low, underside, high = self._on(points.device)[index].to(points.dtype).unbind(-1)
        found = torch.where(underside < points[..., 2] + self._length / 8, high, low)
        for slope_x, slope_y, level in self._planes:
            tilted = slope_x or slope_y
            found = found.clamp(
                min=xy @ constant([slope_x, slope_y], xy) + level if tilted else level
            )
        return found.nan_to_num(neginf=self.void)

    def _add(self, model: Any, data: Any, geom: int, points: np.ndarray) -> None:
        first, last = (
            ((x(points[:, :2], 0) - self._origin) / self._cell).astype(int)
            for x in (np.min, np.max)
        )
        cells = self._layers[first[0] : last[0] + 1, first[1] : last[1] + 1]
        centres = (np.indices(cells.shape[:2]).transpose(1, 2, 0) + first + 0.5) * self._cell
        centres += self._origin
        bottom, top = _crossings(points, centres)
        inside = bottom <= top
        if model.geom_type[geom] == HEIGHT_FIELD:
            top = _field_heights(model, data, geom, centres)
        low, underside, high = cells.transpose(2, 0, 1)
        floor = low.astype(float)
        for plane in self._planes:
            floor = np.maximum(floor, centres @ plane[:2] + plane[2])
        resting = inside & ((bottom <= floor + self._length / 2) | np.isinf(floor))
        overhead = inside & ~resting & ((bottom <= high + self._length) | np.isinf(high))
        np.maximum(low, top, out=low, where=resting, casting="unsafe")
        np.minimum(underside, bottom, out=underside, where=overhead, casting="unsafe")
        np.maximum(high, top, out=high, where=overhead, casting="unsafe")


def geom_points(model: Any, geom: int) -> np.ndarray:
    """Whose convex hull it is, in its own frame. MuJoCo also collides with a mesh's hull."""
    kind, size, data = model.geom_type[geom], model.geom_size[geom], model.geom_dataid[geom]
    if kind == MESH:
        return model.mesh_vert[model.mesh_vertadr[data] :][: model.mesh_vertnum[data]].astype(float)
    if kind not in (SPHERE, CAPSULE, ELLIPSOID, CYLINDER):
        centre, half = model.geom_aabb[geom].reshape(2, 3)
        return centre + half * (2 * np.array(list(np.ndindex(2, 2, 2))) - 1)
    turns, rises = np.meshgrid(np.arange(24) * np.pi / 12, np.linspace(-np.pi / 2, np.pi / 2, 12))
    round_ = np.stack([np.cos(turns), np.sin(turns), 0 * turns], -1).reshape(-1, 3)
    rises, up = rises.reshape(-1, 1), np.array([0, 0, 1])
    ball = round_ * np.cos(rises) + up * np.sin(rises)
    if kind in (SPHERE, ELLIPSOID):
        return ball * (size[0] if kind == SPHERE else size)
    return size[0] * (ball if kind == CAPSULE else round_) + size[1] * up * np.sign(rises)


def _crossings(points: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where vertical lines enter and leave the hull. The first is the higher where they miss it."""
    bottom, top = np.full(places.shape[:2], -np.inf), np.full(places.shape[:2], np.inf)
    for *across, up, offset in np.unique(ConvexHull(points).equations.round(9), axis=0):
        outside = places @ across + offset
        if abs(up) < 1e-6:
            bottom[outside > 0] = np.inf
        elif up > 0:
            np.minimum(top, -outside / up, out=top)
        else:
            np.maximum(bottom, -outside / up, out=bottom)
    return bottom, top


def _field_heights(model: Any, data: Any, geom: int, places: np.ndarray) -> np.ndarray:
    field = model.hfield(model.geom_dataid[geom])
    frame, origin = data.geom_xmat[geom].reshape(3, 3), data.geom_xpos[geom]
    local = (places - origin[:2]) @ np.linalg.inv(frame[:2, :2]).T
    cells = np.array(field.data.T.shape) - 1
    at = ((local / field.size[:2] + 1) / 2 * cells).clip(0, cells - 1e-9)
    (column, row), (x, y) = at.astype(int).transpose(2, 0, 1), (at % 1).transpose(2, 0, 1)
    # Each cell is two triangles, which share its first and last corners.
    first, last = field.data[row, column], field.data[row + 1, column + 1]
    third = field.data[row + (x < y), column + (x >= y)]
    heights = first + np.maximum(x, y) * (third - first) + np.minimum(x, y) * (last - third)
    return origin[2] + local @ frame[2, :2] + frame[2, 2] * field.size[2] * heights
