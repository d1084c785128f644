"""An arm's tasks: one object to play with, and a tower to build."""

import numpy as np
import torch
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.envs.tasks.arm_observations import ArmTask
from skillstack.envs.tasks.task import Draws, Marker, Outcome, Start
from skillstack.sim.arm.arm import Arm
from skillstack.sim.scene import State

AWAY, AT_REST = 1.5, 0.25  # sides of a cube from the hand to any object, and sides a second


class MoveObject(ArmTask):
    """The reward is 1 while the first object is held a side's height above where any can lie.

    raised: the share of episodes in which it starts on top of the second. That teaches a skill to
    take it from a tower, where no table stops the fingers.
    """

    def __init__(self, arm: Arm, seconds: float, raised: float):
        super().__init__(arm, seconds)
        self.raised = raised * (len(arm.objects) > 1)

    def draw_start(self, random: np.random.Generator) -> Start:
        places = self.scattered(random, 1)
        if random.random() < self.raised:
            places = places + np.array([[0, 0, self.cube], [0, 0, 0]])
        return Start(self.with_objects_at(random, places), np.zeros(self.scene.model.nv), {})

    def observe(self, state: State, draws: Draws) -> dict[str, Tensor]:
        groups = super().observe(state, draws)
        return {name: each for name, each in groups.items() if name not in ("positions", "objects")}

    def outcome(self, before: State, state: State, draws: Draws) -> Outcome:
        height = self.objects(state)[0][..., 0, 2] - self.workspace[0, 2]
        lifted = height > (1 + bool(self.raised)) * self.cube
        return Outcome({"lifted": lifted}, torch.zeros_like(lifted))


class BuildTower(ArmTask):
    """`goal` has a place for each object, in a tower. Success is 1, and ends the episode.

    It needs each object within `tolerance` of its place on the table's plane and within a quarter
    of a side in height, all at rest, and the hand away.

    wrong_order: the share of episodes that start from the tower in another order.
    """

    def __init__(self, arm: Arm, seconds: float, count: int, wrong_order: float):
        super().__init__(arm, seconds)
        self.count, self.wrong_order = count, wrong_order
        if len(arm.objects) < count:
            raise SkillstackError(
                f"objects is {count}, and the arm's world has {len(arm.objects)}."
            )
        most = int(np.diff(self.workspace[:, 2])[0] / self.cube + 1e-3)
        if count > most:
            raise SkillstackError(
                f"objects is {count}, and this arm reaches the top of a tower of {most}. With a "
                "smaller cube=SIDE in arm_skills, it may reach a taller one."
            )

    def draw_start(self, random: np.random.Generator) -> Start:
        base, *places = self.scattered(random, self.count + 1)
        storeys = random.permutation(self.count)
        goal = base + np.outer(storeys, [0, 0, self.cube])
        if self.count > 1 and random.random() < self.wrong_order:
            while ((others := random.permutation(self.count)) == storeys).all():
                pass
            places = list(base + np.outer(others, [0, 0, self.cube]))
        qpos = self.with_objects_at(random, np.array(places))
        return Start(qpos, np.zeros(self.scene.model.nv), {"goal": goal.flatten()})

    def observe(self, state: State, draws: Draws) -> dict[str, Tensor]:
        return super().observe(state, draws) | {"goal": draws["goal"]}

    def outcome(self, before: State, state: State, draws: Draws) -> Outcome:
        (qpos, qvel), cube = self.objects(state), self.cube
        miss = qpos[..., :3] - draws["goal"].unflatten(-1, (-1, 3))
        placed = (miss[..., :2].norm(dim=-1) < self.tolerance) & (miss[..., 2].abs() < cube / 4)
        clear = (qpos[..., :3] - self.hand(state)[..., None, :]).norm(dim=-1) > AWAY * cube
        stands = (placed & clear & (qvel[..., :3].norm(dim=-1) < AT_REST * cube)).all(-1)
        return Outcome({"success": stands}, stands, stands)

    def marker(self, state: State, draws: Draws) -> Marker:
        x, y, z = draws["goal"].view(-1, 3).amin(0).tolist()
        return Marker([x, y, z - self.cube / 2], self.cube, 0.0005)
