"""Where an arm can work with its hand pointing down, and the pose in which it waits there."""

from itertools import product
from typing import NamedTuple

import mujoco
import numpy as np
import torch

from skillstack.core.errors import SkillstackError
from skillstack.sim.arm.anatomy import Parts, below, solid_points
from skillstack.sim.arm.gripper import Travel
from skillstack.sim.arm.kinematics import Chain
from skillstack.sim.ground import HeightMap

# Half of its side, and the height of its top above the table, in sides of a cube. The first that
# fits is taken.
SIZES = (
    (3.75, 6.5),
    (3.75, 5.5),
    (3.25, 5.5),
    (3.25, 4.5),
    (2.75, 4.5),
    (2.75, 3.5),
    (2.0, 3.5),
    (2.0, 2.5),
)
DISTANCES = 0.5, 0.45, 0.55, 0.4, 0.6, 0.35, 0.65, 0.7  # of its middle, as shares of the reach
WAYS = np.array([[1, 0], [0, -1], [0, 1], [-1, 0]])
MAX_MISS, STARTS = 0.2, 48  # in sides, and the random poses to solve from
MAX_TILTS = 0.2, 0.6  # rad, on the table and at the top


class Layout(NamedTuple):
    pose: np.ndarray
    workspace: np.ndarray  # [2, 3]


class Search:
    """limits: of the chain's joints, [2, joints]. has_ground: whether its world has any."""

    def __init__(
        self,
        model: mujoco.MjModel,
        parts: Parts,
        chain: Chain,
        travel: Travel,
        limits: np.ndarray,
        has_ground: bool,
    ):
        self.model, self.parts, self.chain, self.travel = model, parts, chain, travel
        self.limits, self.cube = torch.from_numpy(limits), chain.length
        mujoco.mj_kinematics(model, data := mujoco.MjData(model))
        self.base = data.xpos[model.body_rootid[model.jnt_bodyid[parts.chain[0]]]].copy()
        self.ground = HeightMap(model, data, 10 * self.cube) if has_ground else None

    def layout(self, reach: float, middle: np.ndarray | None, given: np.ndarray | None) -> Layout:
        """middle: the x and y of its own objects, if it has any. given: the user's workspace."""
        for group in self._boxes(reach, middle) if given is None else [[given]]:
            poses: dict[tuple[float, ...], np.ndarray | None] = {}
            for box in group:
                if (key := tuple(box.mean(0)[:2].round(6))) not in poses:
                    poses[key] = self._ready(np.r_[key, min(box[0, 2] + 2 * self.cube, box[1, 2])])
                if (pose := poses[key]) is not None and self._covers(pose, box):
                    return Layout(pose, box)
        where = "all of that workspace" if given is not None else "a level place for its objects"
        raise SkillstackError(
            f"With its hand pointing down, it cannot reach {where}. Give "
            "'workspace=[[X,Y,Z],[X,Y,Z]]', the corners of a box for objects' centres, or a "
            "smaller cube=SIDE."
        )

    def _boxes(self, reach: float, middle: np.ndarray | None) -> list[list[np.ndarray]]:
        """For each side of the arm, the best first."""
        sides = [[self.base[:2] + way * reach * x for x in DISTANCES] for way in WAYS]
        if middle is not None:
            outwards = (middle - self.base[:2]) / np.linalg.norm(middle - self.base[:2])
            sides.insert(0, [middle + outwards * x * self.cube for x in (0, -1, 1, -2, 2)])
        boxes = [[self._box(x, *size) for size, x in product(SIZES, side)] for side in sides]
        return [[each for each in side if each is not None] for side in boxes]

    def _box(self, middle: np.ndarray, half: float, top: float) -> np.ndarray | None:
        """None if the ground there is not level."""
        table, cube = self.base[2], self.cube
        if self.ground is not None:
            grid = middle + (half + 1) * cube * np.array(
                list(product(np.linspace(-1, 1, 5), repeat=2))
            )
            heights = self.ground.height(torch.from_numpy(np.c_[grid, [table + 5 * cube] * 25]))
            if (table := float(heights.max())) == self.ground.void or heights.min() < table - 1e-3:
                return None
        return np.array(
            [[*middle - half * cube, table + cube / 2], [*middle + half * cube, table + top * cube]]
        )

    def _ready(self, place: np.ndarray) -> np.ndarray | None:
        """Of the solutions, one with its elbow up and its joints far from their limits."""
        travel, random = self.travel, np.random.default_rng(0)
        own = np.stack([np.cross(travel.across, travel.approach), travel.across, travel.approach])
        downs = [np.array([[-x, -y, 0], [-y, x, 0], [0, 0, -1]]).T @ own for x, y in WAYS]
        rotations = torch.from_numpy(np.repeat(downs, STARTS, axis=0))
        low, high = self.limits.numpy()
        middle, span = (low + high) / 2, (high - low).clip(max=2 * np.pi)
        starts = middle + span * random.uniform(-0.4, 0.4, (len(rotations), len(low)))
        angles, fits = self._solve(
            torch.from_numpy(starts),
            torch.from_numpy(place),
            rotations,
            torch.from_numpy(middle),
            0.1,
        )
        found = [(self._merit(each, place, middle, span), each) for each in angles[fits].numpy()]
        merit, pose = max(found, key=lambda pair: pair[0], default=(-np.inf, None))
        return pose if np.isfinite(merit) else None

    def _merit(
        self, angles: np.ndarray, place: np.ndarray, middle: np.ndarray, span: np.ndarray
    ) -> float:
        model, data, joints = self.model, mujoco.MjData(self.model), self.parts.chain
        data.qpos = self.travel.qpos[-1]
        data.qpos[model.jnt_qposadr[joints]] = angles
        mujoco.mj_fwdPosition(model, data)
        roots = model.body_rootid[model.geom_bodyid[data.contact.geom[data.contact.dist < -0.002]]]
        if (roots == model.body_rootid[model.jnt_bodyid[joints[0]]]).all(1).any():
            return -np.inf
        height = np.tanh((data.xanchor[joints[2:], 2] - place[2]) / (5 * self.cube)).mean()
        return float(2 * height - np.square(2 * (angles - middle) / span).sum())

    def _covers(self, pose: np.ndarray, box: np.ndarray) -> bool:
        """Its corners and the middles of its edges, by small steps from `pose`."""
        shares = np.array(list(product([0, 0.5, 1], [0, 0.5, 1], [0, 1])))
        places, rest = torch.from_numpy(box[0] + shares * (box[1] - box[0])), torch.from_numpy(pose)
        rotation = self.chain.hand(rest)[:3, :3]
        starts, tilts = rest.expand(len(places), -1), np.resize(MAX_TILTS, len(places))
        return bool(self._solve(starts, places, rotation, rest, tilts, 25)[1].all())

    def _solve(
        self,
        angles: torch.Tensor,
        places: torch.Tensor,
        rotations: torch.Tensor,
        rest: torch.Tensor,
        max_tilt: float | np.ndarray,
        steps: int = 60,
    ) -> tuple[torch.Tensor, torch.Tensor]:
        for _ in range(steps):
            angles = self.chain.towards(angles, places, rotations, rest, self.limits)
        poses = self.chain.hand(angles)
        down = -(poses[..., :3, :3] @ torch.from_numpy(self.travel.approach))[..., 2]
        near = (poses[..., :3, 3] - places).norm(dim=-1) < MAX_MISS * self.cube
        return angles, near & (down > torch.tensor(max_tilt).cos())


def outline(
    model: mujoco.MjModel, qpos: np.ndarray, parts: Parts, point: np.ndarray, cube: float
) -> np.ndarray:
    """Boxes round the last links, one for each half of a cube's side in height: [boxes, 2, 3].

    They are about the place of the `point` between the jaws.
    """
    data = mujoco.MjData(model)
    data.qpos = qpos
    mujoco.mj_kinematics(model, data)
    wrist, boxes = below(model, model.jnt_bodyid[parts.chain[-2]]), []
    shapes = [
        solid_points(model, data, np.arange(model.nbody) == x) - point
        for x in np.flatnonzero(wrist)
    ]
    for bottom in cube * np.arange(-0.5, 6, 0.5):
        top = bottom + cube / 2
        # A link that only passes through this layer counts with all that it has below.
        inside = [x[x[:, 2] <= top] for x in shapes if len(x) and x[:, 2].max() >= bottom]
        if len(found := np.vstack([np.zeros((0, 3)), *inside])):
            boxes.append([[*found[:, :2].min(0), bottom], [*found[:, :2].max(0), top]])
    return np.array(boxes)
