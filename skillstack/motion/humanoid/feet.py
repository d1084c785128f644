"""Putting a clip's feet on the floor, and keeping them where they land.

Lengths are in leg lengths here, and speeds in leg lengths a second.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter1d

from skillstack.motion.screening import runs
from skillstack.sim.humanoid.humanoid import Humanoid

LOW_SHARE = 0.15  # of the frames, in which a foot is taken to be on the floor at the least
# A foot is planted if it is this low, and no faster than this plus a share of the root's speed.
PLANTED_HEIGHT, PLANTED_SPEED, OF_ROOT_SPEED = 0.07, 0.3, 0.2
CLEARANCE, LIFT_SPEED = 0.03, 0.45  # the least height of a swinging foot, and how soon it has it
LEVELLING_SECONDS = 0.25  # the floor of a capture is seldom level
TOUCHING = 0.01


class FootPoses(NamedTuple):
    """In the world's frame, and in metres."""

    positions: np.ndarray  # [frames, 2, 3], of the feet's bodies
    rotations: np.ndarray  # [frames, 2, 3, 3]
    corners: np.ndarray  # [frames, 2, 4, 3], of the soles

    @property
    def heights(self) -> np.ndarray:
        return self.corners[..., 2].min(-1)

    def slips(self) -> np.ndarray:
        """[frames - 1, 2, 2]: how far each sole's lowest corner moves along the floor."""
        lowest = (self.corners[1:] + self.corners[:-1])[..., 2].argmin(-1)[..., None, None]
        return np.take_along_axis(np.diff(self.corners, axis=0), lowest, 2)[:, :, 0, :2]


def feet_in(qpos: np.ndarray, robot: Humanoid) -> FootPoses:
    soles, bodies = np.stack([_sole(robot, x) for x in robot.limbs.feet]), robot.limbs.feet
    poses = [(x.xpos[bodies], x.xmat[bodies]) for x in map(robot.anatomy.place, qpos)]
    positions, rotations = map(np.stack, zip(*poses, strict=True))
    rotations = rotations.reshape(-1, 2, 3, 3)
    return FootPoses(
        positions, rotations, positions[:, :, None] + np.einsum("tfab,fcb->tfca", rotations, soles)
    )


def foot_slide(qpos: np.ndarray, robot: Humanoid, left_out: np.ndarray | None = None) -> float:
    """The mean speed in m/s of the feet that touch the floor."""
    feet = feet_in(qpos, robot)
    touching = feet.heights < TOUCHING * robot.limbs.leg_length
    if left_out is not None:
        touching[left_out] = False
    slips = feet.slips()[touching[1:] & touching[:-1]]
    return float(np.linalg.norm(slips, axis=1).sum() / max(len(slips), 1) / robot.dt)


def travelling(qpos: np.ndarray, robot: Humanoid) -> np.ndarray:
    """A walk on the spot, as on a treadmill or for a game, moves off at the speed of its feet."""
    feet = feet_in(qpos, robot)
    belt = np.median(feet.slips()[np.arange(len(qpos) - 1), feet.heights[1:].argmin(1)], axis=0)
    travel = np.linalg.norm(np.diff(qpos[:, :2], axis=0), axis=1).mean()
    if np.linalg.norm(belt) < max(travel, PLANTED_SPEED * robot.limbs.leg_length * robot.dt):
        return qpos
    return np.c_[qpos[:, :2] - np.arange(len(qpos))[:, None] * belt, qpos[:, 2:]]


def planted(qpos: np.ndarray, robot: Humanoid) -> tuple[np.ndarray, FootPoses]:
    """The clip at the floor's height, and where its feet should be so as not to slide or sink."""
    feet, leg, dt = feet_in(qpos, robot), robot.limbs.leg_length, robot.dt
    frames, slips = np.arange(len(qpos)), feet.slips()
    root_speed = np.linalg.norm(np.diff(qpos[:, :2], axis=0), axis=1, keepdims=True) / dt
    floor = np.full(len(qpos), np.quantile(feet.heights.min(1), LOW_SHARE))
    low = feet.heights - floor[:, None] < PLANTED_HEIGHT * leg
    slow = np.linalg.norm(slips, axis=-1) / dt < PLANTED_SPEED * leg + OF_ROOT_SPEED * root_speed
    still = slow & low[1:] & low[:-1]
    down = np.pad(still, [(0, 1), (0, 0)]) | np.pad(still, [(1, 0), (0, 0)])

    if (stands := down.any(1)).any():
        floor = np.interp(frames, frames[stands], feet.heights.min(1)[stands])
        floor = gaussian_filter1d(floor, LEVELLING_SECONDS / dt, mode="nearest")
    heights, moves = feet.heights - floor[:, None], np.zeros_like(feet.positions)
    for foot, (on, move) in enumerate(zip(down.T, moves.swapaxes(0, 1), strict=True)):
        for stance in runs(still[:, foot]):
            drift = np.vstack([[0, 0], slips[stance, foot].cumsum(0)])
            move[stance.start : stance.stop + 1, :2] = drift.mean(0) - drift
        move[:, 2] = -heights[:, foot]
        for axis in move.T:  # a swing passes evenly from one stance's correction to the next one's
            axis[:] = np.interp(frames, frames[on], axis[on]) if on.any() else 0
        swung = distance_transform_edt(~on) * dt if on.any() else 0
        least = leg * np.minimum(LIFT_SPEED * swung, CLEARANCE)
        move[:, 2] = np.maximum(move[:, 2], least - heights[:, foot])
    moves[..., 2] -= floor[:, None]
    lowered = qpos.copy()
    lowered[:, 2] -= floor
    return lowered, FootPoses(
        feet.positions + moves, feet.rotations, feet.corners + moves[:, :, None]
    )


def _sole(robot: Humanoid, foot: int) -> np.ndarray:
    """The four lower corners of the box round a foot, in that body's frame."""
    anatomy, model = robot.anatomy, robot.model
    geoms = anatomy.sole(foot, drawn := anatomy.grounded(model.qpos0))
    data, signs = anatomy.place(drawn), np.array(list(np.ndindex(2, 2, 2))) * 2 - 1
    local = model.geom_aabb[geoms, None, :3] + signs * model.geom_aabb[geoms, None, 3:]
    points = data.geom_xpos[geoms, None] + local @ data.geom_xmat[geoms].reshape(-1, 3, 3).mT
    low, high = points.min((0, 1)), points.max((0, 1))
    corners = np.array([[x, y, 0] for x in (low[0], high[0]) for y in (low[1], high[1])])
    return (corners - data.xpos[foot]) @ data.xmat[foot].reshape(3, 3)
