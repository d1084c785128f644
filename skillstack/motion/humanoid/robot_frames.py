"""From a robot's own joint angles to a clip at its control rate, with units and axes checked."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter
from scipy.spatial.transform import Rotation, Slerp

from skillstack.core.errors import SkillstackError
from skillstack.motion.formats import RobotTable, frame_rate
from skillstack.motion.humanoid.columns import robot_columns
from skillstack.motion.humanoid.feet import feet_in
from skillstack.motion.keypoints import MAX_SPEED, MAX_TURN_RATE, around_jumps, resampled
from skillstack.motion.sources import MotionSource
from skillstack.sim.humanoid.humanoid import Humanoid

UPRIGHT, UPSIDE_DOWN = 0.7, -0.5  # cosines of the trunk's lean
BEYOND_LIMITS = 0.5  # rad
LONGEST_GAP = 0.25  # seconds between two frames of one take
MAX_JOINT_SPEED = 40.0  # rad/s
# In leg lengths: how far the root may stray from its way in one frame, how near the floor the lower
# foot is in most frames, and by how much a second more it must slide to rule a reading out.
MAX_STRAY, NEAR_FLOOR, CLEAR_SLIDE = 0.15, 0.35, 0.2
UNITS = {"feet": 3.281, "inches": 39.37, "centimetres": 100, "millimetres": 1000}


class RobotClip(NamedTuple):
    qpos: np.ndarray  # [frames, nq], at the control rate
    glitches: np.ndarray
    rate: float  # of the file


class _Reading(NamedTuple):
    """What a clip looks like, in one order of its quaternion."""

    qpos: np.ndarray
    upright: float  # the cosine of the trunk's lean, in all but the worst quarter of the frames
    highest: float  # the same in all but the best quarter
    slide: float  # the median speed of the lower foot, in leg lengths a second
    feet: np.ndarray  # the lower foot's height in each frame


def robot_clip(table: RobotTable, source: MotionSource, robot: Humanoid) -> RobotClip:
    qpos, named_order, times = robot_columns(table, robot)
    times, breaks, rate = _timing(times, table, source.rate)
    if not np.allclose(np.linalg.norm(qpos[:, 3:7], axis=1), 1, atol=0.05):
        raise SkillstackError(
            "After the root's position, four columns must be its orientation, as a quaternion."
        )
    _check_angles(qpos, robot)
    orders = {"wxyz": qpos, "xyzw": np.c_[qpos[:, :3], np.roll(qpos[:, 3:7], 1, 1), qpos[:, 7:]]}
    readings = {
        name: _reading(at_control_rate(x, times, robot), robot) for name, x in orders.items()
    }
    _check_root(min(readings.values(), key=lambda x: (x.upright < UPRIGHT, x.slide)), robot)
    order = _order(readings, named_order or source.quaternion, table.usual_order)
    clip, jumps = readings[order].qpos, np.zeros(len(readings[order].qpos) - 1, bool)
    for index in np.flatnonzero(breaks | _leaps(orders[order], np.diff(times), robot)):
        start, stop = times[index : index + 2] / robot.dt
        jumps[int(start + 1e-6) : int(np.ceil(stop - 1e-6))] = True
    return RobotClip(clip, around_jumps(jumps, robot.dt), rate)


def at_control_rate(qpos: np.ndarray, times: np.ndarray, robot: Humanoid) -> np.ndarray:
    """Within the joints' limits. times: of the frames, in seconds from the first."""
    count = len(resampled(np.zeros((2, 1, 1)), times[-1], robot.dt))
    moments = (np.arange(count) * robot.dt).clip(max=times[-1])
    clip = np.stack([np.interp(moments, times, each) for each in qpos.T], axis=1)
    turns = Slerp(times, Rotation.from_quat(qpos[:, 3:7], scalar_first=True))
    clip[:, 3:7] = turns(moments).as_quat(scalar_first=True)
    clip[:, robot.angles] = clip[:, robot.angles].clip(*robot.anatomy.ranges())
    return clip


def _timing(
    times: np.ndarray | None, table: RobotTable, given: float | None
) -> tuple[np.ndarray, np.ndarray, float]:
    """Each frame's time, whether a new take begins after it, and the rate."""
    count, stated = len(table.values), table.rate
    if count < 2:
        raise SkillstackError("It has only one frame.")
    breaks, steps = np.isin(np.arange(1, count), table.starts), None
    if times is not None:
        steps = np.diff(times)
        breaks |= (steps <= 0) | (steps > LONGEST_GAP)
        stated = 1 / steps[~breaks].mean()
        stated = round(stated) if abs(stated - round(stated)) < 1e-3 * stated else stated
    rate = frame_rate(stated, given, count)
    if steps is None or (abs(steps[~breaks] * rate - 1) < 0.35).all():  # as times are rounded
        return np.arange(count) / rate, breaks, rate
    return np.r_[0, np.where(breaks, 1 / rate, steps).cumsum()], breaks, rate


def _check_angles(qpos: np.ndarray, robot: Humanoid) -> None:
    (low, high), angles = robot.anatomy.ranges(), qpos[:, robot.angles]
    beyond, in_degrees = (
        np.maximum(low - x, x - high).max(0) for x in (angles, np.radians(angles))
    )
    if beyond.max() <= BEYOND_LIMITS:
        return
    if abs(angles).max() > 2 * np.pi and in_degrees.max() <= BEYOND_LIMITS:
        raise SkillstackError("Its joint angles look like degrees, and must be in radians.")
    raise SkillstackError(
        f"It takes {robot.settings.joints[beyond.argmax()]} {beyond.max():.1f} rad beyond its "
        "limit. Angles must be in radians, and either named or in the order of the robot's file."
    )


def _reading(qpos: np.ndarray, robot: Humanoid) -> _Reading:
    feet = feet_in(qpos, robot)
    slips = feet.slips()[np.arange(len(qpos) - 1), feet.heights[1:].argmin(1)]
    slide = np.median(np.linalg.norm(slips, axis=1)) / robot.dt / robot.limbs.leg_length
    upright, highest = np.quantile(robot.uprightness(qpos), [0.25, 0.75])
    return _Reading(qpos, upright, highest, float(slide), feet.heights.min(1))


def _check_root(reading: _Reading, robot: Humanoid) -> None:
    """A floor that is not at 0 is fine, as long as the feet keep pace with the root."""
    root, leg = reading.qpos[:, :3], robot.limbs.leg_length
    above_feet, standing = root[:, 2] - reading.feet, robot.standing[2]
    near = (abs(reading.feet) < NEAR_FLOOR * leg).mean()
    along_y = (abs(root[:, 1] - standing) < NEAR_FLOOR * leg).mean()
    if near > 0.5 and reading.upright > UPRIGHT:
        return
    if along_y > max(0.75, near) and abs(np.median(root[:, 2]) - standing) > NEAR_FLOOR * leg / 2:
        raise SkillstackError("Its root's height is in y. It must be in metres, with z up.")
    if near > 0.5:
        return
    ratio = np.median(root[:, 2]) / max(np.median(above_feet), 0.1 * leg)
    for unit, factor in UNITS.items():
        if 0.8 < ratio / factor < 1.25:
            raise SkillstackError(
                f"Its root's position looks like {unit}, and must be in metres, with z up."
            )
    speed = np.median(np.linalg.norm(np.diff(root[:, :2], axis=0), axis=1)) / robot.dt / leg
    if reading.slide > speed / 2 + CLEAR_SLIDE or np.ptp(reading.feet) > 20 * leg:
        raise SkillstackError(
            f"Its feet are {np.median(reading.feet):.2g} m from the floor, and do not keep pace "
            "with its root. The root's position must be in metres, with z up."
        )


def _order(readings: dict[str, _Reading], stated: str | None, usual: str | None) -> str:
    """Facing along x, the wrong order only turns the robot round. Its feet then slide."""

    def rules_out(one: _Reading, other: _Reading) -> bool:
        slides = other.slide > 2 * one.slide + CLEAR_SLIDE
        return one.upright > UPRIGHT and (slides or other.highest < UPSIDE_DOWN)

    wxyz, xyzw = readings["wxyz"], readings["xyzw"]
    shown = "wxyz" if rules_out(wxyz, xyzw) else "xyzw" if rules_out(xyzw, wxyz) else None
    if stated and shown not in (None, stated):
        raise SkillstackError(
            f"Its quaternions are said to be {stated}, but so read, the robot's feet slide or it "
            f"is upside down. They are {shown}: leave the order out, or mend the file's header."
        )
    upright = [name for name, each in readings.items() if each.upright > UPRIGHT]
    if order := stated or shown or (upright[0] if len(upright) == 1 else usual):
        return order
    raise SkillstackError(
        "It does not show whether its quaternions begin or end with w. Give the order: xyzw for "
        "GMR and the LAFAN1 conversions, and wxyz for MuJoCo's own qpos. That is "
        "'motions=[{path:FILE,quaternion:ORDER}]' for train, or --quaternion ORDER for motion."
    )


def _leaps(qpos: np.ndarray, steps: np.ndarray, robot: Humanoid) -> np.ndarray:
    """For each of the file's frames but the last, whether no body could get to the next."""
    moves = np.diff(qpos[:, :3], axis=0) / robot.limbs.leg_length
    strays = np.linalg.norm(moves - median_filter(moves, (5, 1), mode="mirror"), axis=1)
    turns = Rotation.from_quat(qpos[:, 3:7], scalar_first=True)
    # At a high rate, noise alone makes for high speeds.
    seconds = steps.clip(min=1 / 60)
    return (
        (strays > MAX_STRAY)
        | (np.linalg.norm(moves, axis=1) > MAX_SPEED * seconds)
        | ((turns[:-1].inv() * turns[1:]).magnitude() > MAX_TURN_RATE * seconds)
        | (abs(np.diff(qpos[:, 7:], axis=0)).max(1) > MAX_JOINT_SPEED * seconds)
    )
