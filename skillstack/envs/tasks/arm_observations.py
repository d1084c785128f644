"""An arm, as its tasks see it: how actions move its hand, and what it senses."""

from dataclasses import asdict
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skillstack.core.constants import constant, entries
from skillstack.envs.tasks.task import Draws, SceneTask
from skillstack.sim.arm.arm import Arm
from skillstack.sim.arm.description import describe
from skillstack.sim.arm.settings import CONTROL_LAW
from skillstack.sim.scene import State

LEAD = 1.5  # steps by which the hand's target may be ahead of it
JAW_SECONDS = 0.15  # from open to closed
SPACING = 2.5  # sides of a cube, between objects at the start
LAYOUTS = {
    "body": ["joint positions", "joint velocities"],
    "hand": ["the point between the jaws"],
    "gripper": ["the hand's velocity", "its target - hand", "the jaws' gap", "the gap's target"],
    "position": ["the object's centre"],
    "object": [
        "position - hand",
        "its velocity",
        "cos and sin of 4 yaw",
        "each jaw's touch",
        "held",
    ],
}


class ArmTask(SceneTask):
    """An action moves the hand along x, y and z, and sets the gripper from closed at -1 to open."""

    action_size = 4

    def __init__(self, arm: Arm, seconds: float):
        self.arm, self.scene, own = arm, arm.scene, arm.settings
        self.time_limit, self.cube = max(round(seconds * own.rate), 1), own.cube
        self.workspace, self.tolerance = np.array(own.workspace), 0.75 * own.cube
        self._angles, self._jaws = arm.entries(own.joints), arm.entries(own.gripper)
        self._dofs = [arm.scene.model.joint(name).dofadr[0] for name in own.joints]
        self._limits = np.array([own.min_target, own.max_target])
        self._most_change = (
            np.where(np.array(own.speed_limit) > 0, own.speed_limit, np.inf) / own.rate
        )
        self._rotation = arm.chain.hand(torch.tensor(own.pose, dtype=torch.float64))[:3, :3].numpy()
        # From the gripper's joints, and from its controls, to how open it is.
        self._by_pose, self._by_controls = (
            (way := np.subtract(*ends)) / (way @ way)
            for ends in ((own.open_pose, own.closed_pose), (own.open, own.closed))
        )

    @cached_property
    def _starts(self) -> np.ndarray:
        own, (low, high) = self.arm.settings, self.workspace
        places = np.random.default_rng(0).uniform(
            [*low[:2], high[2]], [*high[:2], high[2] + self.cube / 2], (64, 3)
        )
        rotation, pose, limits = (
            torch.tensor(np.array(x)) for x in (self._rotation, own.pose, self._limits)
        )
        angles = pose.expand(len(places), -1)
        for _ in range(20):
            angles = self.arm.chain.towards(
                angles, torch.from_numpy(places), rotation, pose, limits
            )
        return angles.numpy()

    def _targets(self, state: State) -> tuple[Tensor, Tensor]:
        """Of the joints and of the gripper, from 0 to 1. At first they are where those are."""
        own, fresh = self.arm.settings, (state.seconds == 0)[..., None]
        jaws, joints = state.controls.split([len(own.open), len(own.joints)], dim=-1)
        share = ((jaws - constant(own.closed, jaws)) @ constant(self._by_controls, jaws))[..., None]
        return joints.where(~fresh, entries(state.qpos, self._angles)), share.where(
            ~fresh, self._opening(state)
        )

    def _opening(self, state: State) -> Tensor:
        jaws = entries(state.qpos, self._jaws) - constant(self.arm.settings.closed_pose, state.qpos)
        return (jaws @ constant(self._by_pose, jaws))[..., None]

    def controls(self, state: State, draws: Draws, actions: Tensor) -> Tensor:
        own, chain, like = self.arm.settings, self.arm.chain, state.qpos
        (last, share), actions = self._targets(state), actions.to(like).clamp(-1, 1)
        hand, target = chain.hand(torch.stack([entries(like, self._angles), last]))[..., :3, 3]
        target = (target + own.step * actions[..., :3]).clamp(
            hand - LEAD * own.step, hand + LEAD * own.step
        )
        target, angles = target.clamp(*constant(own.hand_limits, like).unbind()), last
        fixed = [constant(each, like) for each in (self._rotation, own.pose, self._limits)]
        for _ in range(2):
            angles = chain.towards(angles, target, *fixed)
        excess = ((angles - last).abs() / constant(self._most_change, like)).amax(-1, keepdim=True)
        most = self.scene.dt / JAW_SECONDS
        share = ((actions[..., 3:] + 1) / 2).clamp(share - most, share + most)
        jaws = constant(own.closed, like).lerp(constant(own.open, like), share)
        return torch.cat([jaws, last + (angles - last) / excess.clamp(min=1)], dim=-1)

    def observe(self, state: State, draws: Draws) -> dict[str, Tensor]:
        """`position` and `object` are the first object's. LAYOUTS says what each group holds."""
        own, angles = self.arm.settings, entries(state.qpos, self._angles)
        speeds, (targets, share) = entries(state.qvel, self._dofs), self._targets(state)
        poses, jacobians = self.arm.chain.jacobian(torch.stack([angles, targets]))
        (hand, target), gap = poses[..., :3, 3], own.opening * self._opening(state)
        velocity = (jacobians[0, ..., :3, :] @ speeds[..., None])[..., 0]
        qpos, qvel = self.objects(state)
        w, x, y, z = qpos[..., 3:].unbind(-1)
        # A cube looks the same after a quarter turn, and at least one of these two axes is level.
        axes = torch.stack(
            [
                1 - 2 * (y * y + z * z),
                2 * (x * y + w * z),
                2 * (x * y - w * z),
                1 - 2 * (x * x + z * z),
            ],
            -1,
        )
        level = (x * z - w * y).abs()[..., None] < 0.35
        yaw = 4 * torch.atan2(*axes[..., :2].where(level, axes[..., 2:]).flip(-1).split(1, dim=-1))
        offsets, touches = qpos[..., :3] - hand[..., None, :], self._touches(state)
        between = (offsets.norm(dim=-1, keepdim=True) < 0.8 * self.cube) & (
            gap[..., None] > 0.5 * self.cube
        )
        held = touches.prod(-1, keepdim=True) * between
        each = torch.cat([offsets, qvel[..., :3], yaw.cos(), yaw.sin(), touches, held], dim=-1)
        return {
            "body": torch.cat([angles, speeds], dim=-1),
            "hand": hand,
            "gripper": torch.cat([velocity, target - hand, gap, own.opening * share], dim=-1),
            "position": qpos[..., 0, :3],
            "object": each[..., 0, :],
            "positions": qpos[..., :3].flatten(-2),
            "objects": each.flatten(-2),
        }

    def hand(self, state: State) -> Tensor:
        return self.arm.chain.hand(entries(state.qpos, self._angles))[..., :3, 3]

    def objects(self, state: State) -> tuple[Tensor, Tensor]:
        """Their qpos and qvel: [..., objects, 7 or 6]."""
        found = [self.scene.entities[name] for name in self.arm.objects]
        qpos = torch.stack([each.qpos(state)[..., :7] for each in found], dim=-2)
        return qpos, torch.stack([each.qvel(state)[..., :6] for each in found], dim=-2)

    def _touches(self, state: State) -> Tensor:
        first, second = self.scene.sense(state, "touches").unflatten(-1, (-1, 2)).unbind(-1)
        model, (moving, other) = self.scene.model, self.arm.settings.jaws
        if model.body(other).id == model.body_weldid[model.body(moving).parentid[0]]:
            second = second - first  # a fixed jaw is the hand, whose count includes the other's
        return torch.stack([first, second], dim=-1).clamp(0, 1)

    def scattered(self, random: np.random.Generator, count: int) -> np.ndarray:
        """Places on the table, SPACING apart if there is room for that: [count, 3]."""
        low, high = self.workspace
        places = np.zeros((0, 3))
        for _ in range(count):
            tried = random.uniform(low, [*high[:2], low[2]], (64, 3))
            room = np.linalg.norm(tried[:, None] - places, axis=-1).min(1, initial=np.inf)
            places = np.vstack([places, tried[room.clip(max=SPACING * self.cube).argmax()]])
        return places

    def with_objects_at(self, random: np.random.Generator, places: np.ndarray) -> np.ndarray:
        """qpos, with the first objects there at any yaw, and the hand anywhere at the top."""
        qpos = self.arm.ready.copy()
        qpos[self._angles] = random.choice(self._starts)
        for name, place in zip(self.arm.objects, places, strict=False):
            yaw, start = random.uniform(0, np.pi), self.scene.entities[name].positions.start
            w, x, y, z = qpos[start + 3 : start + 7]
            turned = np.cos(yaw) * np.array([w, x, y, z]) + np.sin(yaw) * np.array([-z, -y, x, w])
            qpos[start : start + 7] = *place, *turned
        return qpos

    @property
    def metadata(self) -> dict[str, Any]:
        own = {
            x: each
            for x, each in asdict(self.arm.settings).items()
            if x not in ("notes", "objects", "timestep")
        }
        servos = own | {"observation_layout": LAYOUTS, "control_law": CONTROL_LAW}
        return {"servos": servos, "description": partial(describe, self.arm), "film_rate": 20}

    def aim(self, camera: Any, state: State) -> None:
        low, high = self.workspace
        camera.lookat = [*(low + high)[:2] / 2, low[2] + 0.4 * (high - low)[2]]
        camera.azimuth = np.degrees(np.arctan2(*(low + high)[1::-1])) + 150
        camera.elevation, camera.distance = -22, 2.4 * (high - low)[:2].max()
