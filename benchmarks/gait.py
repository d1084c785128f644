"""The Walker's knee angle over the gait cycle, and episodes to measure it on."""

from itertools import pairwise
from pathlib import Path

import gymnasium
import numpy as np

import skillstack
from skillstack.motion.joint_map import read_joint_map
from skillstack.motion.planar.library import load_clips
from skillstack.sim.bodies import WALKER_RATE as RATE

PHASES, SETTLING_STEPS = 50, 2 * RATE
THIGH, SHANK = 0.45, 0.5


def clip_poses(path: Path) -> np.ndarray:
    walker = gymnasium.make("skillstack/Walker-v0").unwrapped
    (clip,) = load_clips(str(path), read_joint_map(None), walker.model, walker.dt)
    return clip.qpos[0]


def speed(qpos: np.ndarray) -> float:
    return (qpos[-1, 0] - qpos[0, 0]) * RATE / (len(qpos) - 1)


def episodes(run: Path, command: float, count: int = 10) -> list[np.ndarray]:
    """qpos through episodes that start standing, in the ordinary environment."""
    policy, env, found = skillstack.load(run), gymnasium.make("skillstack/Walker-v0"), []
    for seed in range(count):
        (observation, _), ended, poses = env.reset(seed=seed), False, []
        policy.reset()
        while not ended:
            observation, _, terminated, truncated, _ = env.step(policy.act(observation, command))
            ended = terminated or truncated
            poses.append(env.unwrapped.data.qpos.copy())
        found.append(np.stack(poses))
    return found


def settled(episodes: list[np.ndarray]) -> list[np.ndarray]:
    return [each[SETTLING_STEPS:] for each in episodes if len(each) > 2 * SETTLING_STEPS]


def knee_cycles(qpos: np.ndarray, leg: int) -> list[np.ndarray]:
    thigh, knee = qpos[:, 3 + 3 * leg] - qpos[:, 2], qpos[:, 4 + 3 * leg]
    return cycles(THIGH * np.sin(thigh) + SHANK * np.sin(thigh + knee), knee)


def cycles(reach: np.ndarray, knee: np.ndarray) -> list[np.ndarray]:
    """Degrees at PHASES points from each heel strike to the next: where the ankle's `reach` ahead
    of the hip is furthest, between two times that it is well behind its mean."""
    behind = np.flatnonzero(reach < reach.mean() - reach.std() / 2)
    peaks = [a + reach[a:b].argmax() for a, b in pairwise(behind) if b > a + 1]
    strikes = [peak for peak in peaks if reach[peak] > reach.mean() + reach.std() / 2]
    frames = np.arange(len(knee))
    return [
        np.degrees(np.interp(np.linspace(a, b, PHASES, endpoint=False), frames, knee))
        for a, b in pairwise(strikes)
    ]


def knee_error(walks: list[np.ndarray], clip: np.ndarray) -> float:
    legs = [[cycle for each in walks for cycle in knee_cycles(each, leg)] for leg in (0, 1)]
    return cycle_error(legs, knee_cycles(clip, 0) + knee_cycles(clip, 1))


def cycle_error(legs: list[list[np.ndarray]], reference: list[np.ndarray]) -> float:
    """RMS degrees between each leg's mean cycle and the reference's, with no shift or offset."""
    if not all(legs):
        return float("nan")
    target = np.mean(reference, axis=0)
    return float(np.sqrt(np.mean([np.square(np.mean(leg, axis=0) - target) for leg in legs])))
