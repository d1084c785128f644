"""Short simulations that show whether a robot stands, and which time step it can bear."""

import math

import mujoco
import numpy as np

from skillstack.sim.legged.anatomy import ROOT, Anatomy

TIME_STEPS = 0.005, 0.0025, 0.001  # seconds, the fastest first
SECONDS, STANDING_STEP = 2.0, 0.001
MAX_SAG, MAX_LEAN = 0.35, math.radians(20)
FIRM_SAG, FIRM_LEAN = 0.17, math.radians(7)
BLOWN_UP, AT_REST = 500.0, 1.0  # rad/s
AT_A_LIMIT, LYING = 0.03, 0.25  # rad, and the share of its legs' length under which it is lying
JOINTS_TO_AN_ANKLE = 4  # a link so far down may touch the floor, though toes follow it


def settled(anatomy: Anatomy, qpos: np.ndarray) -> np.ndarray | None:
    """Where the robot rests when its servos hold a grounded pose, or None if not on its feet."""
    model, data = anatomy.model, mujoco.MjData(anatomy.model)
    model.opt.timestep, data.qpos = STANDING_STEP, qpos
    if not _run(model, data, SECONDS):
        return None
    turn = np.zeros(3)
    mujoco.mju_subQuat(turn, data.qpos[3:7], qpos[3:7])
    pairs = data.contact.geom[(data.contact.geom == anatomy.floor).any(1)]
    touching = set(model.body_weldid[model.geom_bodyid[pairs]].flat) - {0}
    on_feet = all(
        link in anatomy.limb_ends
        or model.body_jntnum[anatomy.chain(link)].sum() >= JOINTS_TO_AN_ANKLE
        for link in touching
    )
    tall = data.subtree_com[ROOT, 2] > (1 - MAX_SAG) * anatomy.centre_of_mass(qpos)[2]
    stands = touching and on_feet and tall and np.linalg.norm(turn) < MAX_LEAN
    return np.r_[0, 0, data.qpos[2:]] if stands else None


def flaw(anatomy: Anatomy, at_rest: np.ndarray | None, feet: list[int]) -> str | None:
    """Why that is no pose to walk from, if it is not."""
    if at_rest is None:
        return "it falls over or sinks"
    model, data = anatomy.model, mujoco.MjData(anatomy.model)
    data.qpos = at_rest
    mujoco.mj_forward(model, data)
    least, most = model.actuator_forcerange.T
    if ((data.actuator_force <= least) | (data.actuator_force >= most)).any():
        return "its motors are too weak to hold it"
    if len(feet) < 3:
        return None
    if len(feet) < 0.75 * sum(
        anatomy.limb_length(x) > 0.7 * anatomy.limb_length(feet[0]) for x in anatomy.limb_ends
    ):
        return "some of its feet are in the air"
    (low, high), angles = anatomy.ranges(), at_rest[anatomy.angles]
    if (np.minimum(angles - low, high - angles) < AT_A_LIMIT * np.minimum(high - low, 1))[
        anatomy.in_legs(feet)
    ].any():
        return "it rests against its joints' limits"
    if anatomy.centre_of_mass(at_rest)[2] < LYING * np.mean([anatomy.limb_length(x) for x in feet]):
        return "it lies on folded legs"
    return None


def is_firm(anatomy: Anatomy, qpos: np.ndarray, at_rest: np.ndarray) -> bool:
    """Whether it keeps close to its pose: a robot that only just stands may have a better one."""
    mujoco.mju_subQuat(turn := np.zeros(3), at_rest[3:7], qpos[3:7])
    sag = 1 - anatomy.centre_of_mass(at_rest)[2] / anatomy.centre_of_mass(qpos)[2]
    return bool(sag < FIRM_SAG and np.linalg.norm(turn) < FIRM_LEAN)


def longest_stable_step(
    anatomy: Anatomy, qpos: np.ndarray, rate: float, stated: float | None
) -> float:
    """With it, the robot survives random actions, and then comes to rest with no chatter.

    stated: the file's, which is tried first.
    """
    model = anatomy.model
    steps = TIME_STEPS if stated is None else [stated, *(x for x in TIME_STEPS if x < stated)]
    for step in (fitted_step(each, rate) for each in steps):
        data, random = mujoco.MjData(model), np.random.default_rng(0)
        model.opt.timestep, data.qpos, stable = step, qpos, True
        for _ in range(math.ceil(SECONDS * rate)):
            data.ctrl = random.uniform(-1, 1, model.nu)
            stable = stable and _run(model, data, 1 / rate)
        data.ctrl = 0
        if stable and _run(model, data, SECONDS) and abs(data.qvel[anatomy.dofs]).max() < AT_REST:
            break
    return step


def fallen_poses(model: mujoco.MjModel, standing: np.ndarray, count: int = 200) -> np.ndarray:
    """Where it lies a second after it is dropped any way up, with its servos at random targets."""
    random, data, poses = np.random.default_rng(0), mujoco.MjData(model), []
    for _ in range(count):
        mujoco.mj_resetData(model, data)
        turn = random.standard_normal(4)
        data.qpos = np.r_[0, 0, 2 * standing[2], turn / np.linalg.norm(turn), standing[7:]]
        data.ctrl = random.uniform(-1, 1, model.nu)
        if _run(model, data, 1.0):
            poses.append(np.r_[0, 0, data.qpos[2:]])
    return np.array(poses)


def fitted_step(longest: float, rate: float) -> float:
    """The longest time step up to `longest` that divides the control period."""
    return 1 / (rate * math.ceil(1 / (rate * longest) - 1e-6))


def _run(model: mujoco.MjModel, data: mujoco.MjData, seconds: float) -> bool:
    """False if it blows up. It stops before MuJoCo would warn, and write a log file."""
    for _ in range(round(seconds / model.opt.timestep)):
        mujoco.mj_step(model, data)
        if not abs(data.qvel).max() < BLOWN_UP:
            return False
    return True
