"""Forward and inverse kinematics of a chain of joints, for a batch."""

import mujoco
import numpy as np
import torch
from torch import Tensor

from skillstack.core.constants import constant

DAMPING, TOWARDS_POSE = 0.25, 0.1  # in units of `length`, and the share of the way in each step
TILT_WEIGHT, YAW_WEIGHT = 1.0, 0.5  # the lengths that count as much as a radian
MAX_TURN = 0.3  # rad, in each step


class Chain:
    """As a product of exponentials (Lynch and Park 2017, chapter 4).

    point: in the frame of the last joint's body.
    length: the scale at which errors of position matter.
    """

    def __init__(self, model: mujoco.MjModel, joints: list[str], point: list[float], length: float):
        ids = [model.joint(name).id for name in joints]
        mujoco.mj_kinematics(model, data := mujoco.MjData(model))
        self.length, self.zero = length, model.qpos0[model.jnt_qposadr[ids]]
        slides = (model.jnt_type[ids] == mujoco.mjtJoint.mjJNT_SLIDE.value)[:, None]
        axes, anchors = data.xaxis[ids], data.xanchor[ids]
        spin, drift = axes * ~slides, np.where(slides, axes, np.cross(anchors, axes))
        twists = np.zeros((len(ids), 4, 4))
        twists[:, :3, :3], twists[:, :3, 3] = np.cross(np.eye(3), spin[:, None]), drift
        self._twists, self._squares, self._slides = twists, twists @ twists, slides[:, 0]
        self._screws = np.stack([spin, drift], axis=-1)
        hand = data.body(model.jnt_bodyid[ids[-1]])
        self._hand = np.eye(4)
        self._hand[:3, :3] = hand.xmat.reshape(3, 3)
        self._hand[:3, 3] = hand.xpos + self._hand[:3, :3] @ point
        self._eye = np.eye(4)
        self._weights = length * np.array([TILT_WEIGHT, TILT_WEIGHT, YAW_WEIGHT])

    def hand(self, angles: Tensor) -> Tensor:
        """Its pose, [..., 4, 4], with the origin at the point."""
        return self._frames(angles)[-1] @ constant(self._hand, angles)

    def jacobian(self, angles: Tensor) -> tuple[Tensor, Tensor]:
        """The pose, and [..., 6, joints]: of the point's velocity, and then the angular one."""
        frames = torch.stack(self._frames(angles), dim=-3)
        pose = frames[..., -1, :, :] @ constant(self._hand, angles)
        spin, drift = (frames[..., :3, :3] @ constant(self._screws, angles)).unbind(-1)
        lever = pose[..., None, :3, 3] - frames[..., :3, 3]
        return pose, torch.cat([drift + spin.cross(lever, dim=-1), spin], dim=-1).mT

    def towards(
        self, angles: Tensor, place: Tensor, rotation: Tensor, rest: Tensor, limits: Tensor
    ) -> Tensor:
        """One step of damped least squares: Δq = n + Jᵀ (J Jᵀ + λ² I)⁻¹ (e - J n).

        The error e is that of the point from `place`, and of the hand's axes from `rotation`. n
        leads to the angles `rest`, and acts only where the chain has joints to spare. A joint
        that would press on one of its `limits` is left out, and the others make up for it.
        """
        pose, jacobian = self.jacobian(angles)
        turn = pose[..., :3, :3].cross(rotation.expand_as(pose[..., :3, :3]), dim=-2).sum(-1) / 2
        weights = constant(self._weights, angles)
        error = torch.cat([place - pose[..., :3, 3], turn * weights], dim=-1)[..., None]
        jacobian = torch.cat([jacobian[..., :3, :], jacobian[..., 3:, :] * weights[:, None]], -2)
        spare = (TOWARDS_POSE * (jacobian.shape[-1] > 6) * (rest - angles))[..., None]
        wanted = angles + self._least_squares(jacobian, error, spare)[..., 0]
        is_free = ~(
            ((angles <= limits[0]) & (wanted < angles))
            | ((angles >= limits[1]) & (wanted > angles))
        )
        change = self._least_squares(jacobian * is_free[..., None, :], error, spare)
        change = change[..., 0] / (change.abs().amax(-2) / MAX_TURN).clamp(min=1)
        return (angles + change).clamp(*limits.unbind())

    def _least_squares(self, jacobian: Tensor, error: Tensor, spare: Tensor) -> Tensor:
        square = jacobian @ jacobian.mT
        square.diagonal(dim1=-2, dim2=-1).add_((DAMPING * self.length) ** 2)
        return spare + jacobian.mT @ torch.linalg.solve_ex(square, error - jacobian @ spare)[0]

    def _frames(self, angles: Tensor) -> list[Tensor]:
        angles = (angles - constant(self.zero, angles))[..., None, None]
        slides = constant(self._slides, angles)[:, None, None]
        first = angles.sin().lerp(angles, slides)
        each = constant(self._eye, angles) + first * constant(self._twists, angles)
        frames = list((each + (1 - angles.cos()) * constant(self._squares, angles)).unbind(-3))
        for index in range(1, len(frames)):
            frames[index] = frames[index - 1] @ frames[index]
        return frames
