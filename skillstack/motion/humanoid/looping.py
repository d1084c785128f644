"""Making a clip last as long as an episode, by repeating the part of it that loops best."""

import numpy as np
from scipy.spatial.transform import Rotation

# In seconds.
ENDING = 0.4  # the loop closes within so much of the clip's end
SHORTEST_LOOP, BLEND = 0.5, 0.3
LOOK_AHEAD = 0.1  # velocities count as the change that they make in this time
NEARLY_BEST = 1.5  # a longer loop wins if its seam is within this factor of the smallest


def looped(qpos: np.ndarray, upright: np.ndarray, dt: float, extra: int) -> np.ndarray:
    """The clip, and `extra` frames more. upright: the root's quaternion when it faces along x.

    Near its end it goes back to the earlier frame that is most alike, and goes on from its own
    place and heading. What differs between the two frames fades out over BLEND.
    """
    standing = Rotation.from_quat(upright, scalar_first=True)
    turns = Rotation.from_quat(qpos[:, 3:7], scalar_first=True) * standing.inv()
    w, _, _, z = turns.as_quat(scalar_first=True).T
    yaw = np.unwrap(2 * np.arctan2(z, w))
    steps = _about_z(-yaw[:-1]).apply(np.diff(qpos[:, :3], axis=0))[:, :2]
    tilts = (_about_z(-yaw) * turns).as_rotvec()
    # Each frame as it is from any place and heading: its step to the next one, and its pose.
    local = np.c_[steps, np.diff(yaw), np.c_[qpos[:, 2], tilts, qpos[:, 7:]][:-1]]

    start, end = _loop(local, dt)
    fade = (1 - np.arange(end - start) / min(BLEND / dt, end - start)).clip(min=0)[:, None]
    cycle = local[start:end] + fade**2 * (3 - 2 * fade) * (local[end] - local[start])
    count = len(qpos) + extra
    local = np.vstack([local[:end], *[cycle] * (count // len(cycle) + 1)])[:count]

    yaw = yaw[0] + np.r_[0, local[:-1, 2].cumsum()]
    moves = _about_z(yaw).apply(local[:, :3] * [1, 1, 0])[:-1, :2]
    places = qpos[0, :2] + np.vstack([[0, 0], moves.cumsum(0)])
    turns = _about_z(yaw) * Rotation.from_rotvec(local[:, 4:7]) * standing
    return np.c_[places, local[:, 3], turns.as_quat(scalar_first=True), local[:, 7:]]


def _loop(local: np.ndarray, dt: float) -> tuple[int, int]:
    """The first frame of the loop, and the frame after its last."""
    poses, count = local[:, 3:], len(local)
    features = np.c_[poses, np.c_[3 * local[:, :3], np.gradient(poses, axis=0)] * LOOK_AHEAD / dt]
    ends = np.arange(max(count - round(ENDING / dt), count // 2, 1), count)
    lengths = ends[:, None] - np.arange(count)
    seams = np.linalg.norm(features[ends, None] - features, axis=-1)
    seams[lengths < min(SHORTEST_LOOP / dt, count - 1)] = np.inf
    # Only a seam that is the best of its neighbours, or a loop would gain a frame out of step.
    beside = np.pad(seams, [(0, 0), (1, 1)], constant_values=np.inf)
    good = (
        (seams <= NEARLY_BEST * seams.min() + 1e-6)
        & (seams <= beside[:, 2:])
        & (seams <= beside[:, :-2])
    )
    end, start = np.unravel_index(np.where(good, lengths - seams, -np.inf).argmax(), seams.shape)
    return int(start), int(ends[end])


def _about_z(angles: np.ndarray) -> Rotation:
    return Rotation.from_rotvec(angles[:, None] * [0, 0, 1])
