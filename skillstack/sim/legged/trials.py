"""Short simulations that show whether a robot stands, and which time step it can bear."""

import math

import mujoco
import numpy as np

from skillstack.sim.legged.anatomy import ROOT, Anatomy

TIME_STEPS = 0.005, 0.0025, 0.001  # seconds, the fastest first
SECONDS, STANDING_STEP = 2.0, 0.001
MAX_SAG, MAX_LEAN = 0.35, math.radians(20)
BLOWN_UP, AT_REST = 500.0, 1.0  # rad/s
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


def longest_stable_step(anatomy: Anatomy, qpos: np.ndarray, rate: float) -> float:
    """With it, the robot survives random actions, and then comes to rest with no chatter."""
    model = anatomy.model
    for step in (fitted_step(each, rate) for each in TIME_STEPS):
        data, random = mujoco.MjData(model), np.random.default_rng(0)
        model.opt.timestep, data.qpos, stable = step, qpos, True
        for _ in range(math.ceil(SECONDS * rate)):
            data.ctrl = random.uniform(-1, 1, model.nu)
            stable = stable and _run(model, data, 1 / rate)
        data.ctrl = 0
        if stable and _run(model, data, SECONDS) and abs(data.qvel[anatomy.dofs]).max() < AT_REST:
            break
    return step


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
