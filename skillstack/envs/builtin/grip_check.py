"""Whether an arm can hold a cube: what `skillstack robot` tries before anyone trains it."""

import numpy as np
import torch

from skillstack.envs.builtin.single import SingleEnv
from skillstack.envs.tasks.manipulation import MoveObject
from skillstack.sim.arm.arm import Arm

SECONDS, MAX_SLIP = 1.5, 0.25  # of each phase, and in sides of a cube


def try_grip(arm: Arm) -> tuple[str | None, np.ndarray]:
    """It comes down on a cube, closes, lifts, and waits. Returns any flaw, and the last qpos.

    This fixed motion is only a check. No learner ever sees it.
    """
    env, own = SingleEnv(task := MoveObject(arm, 60, raised=0)), arm.settings
    place, qpos = np.r_[task.workspace.mean(0)[:2], task.workspace[0, 2]], arm.ready.copy()
    qpos[arm.scene.entities[arm.objects[0]].positions][:3] = place
    env.reset(seed=0)
    env.set_state(qpos, np.zeros(env.model.nv))
    seen, top, offsets = env._get_obs(), place + np.array([0, 0, 2 * own.cube]), []
    for target, jaws in [(top, 1), (place, 1), (place, -1), (top, -1), (top, -1), (top, -1)]:
        for _ in range(round(SECONDS * own.rate)):
            way = (target - seen["hand"] - seen["gripper"][3:6]) / own.step
            seen, *_ = env.step(np.r_[way.clip(-0.3, 0.3), jaws])
        offsets.append(torch.from_numpy(seen["object"][:3]))
    flaw = None
    if not seen["object"][-1] or seen["position"][2] < place[2] + own.cube:
        flaw = "it does not lift it"
    elif (offsets[-1] - offsets[-3]).norm() > MAX_SLIP * own.cube:
        flaw = "it slips"
    return flaw, env.data.qpos.copy()
