"""Episodes of a stack in its simulator, under commands that may change at any time."""

from typing import Any

import mujoco
import numpy as np
import torch
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.spaces import Discrete, Goals, Joystick, Placement, Sphere
from skillstack.envs.adapters.environment import Environment
from skillstack.envs.builtin.single import SingleEnv
from skillstack.hierarchy.control import Control
from skillstack.hierarchy.stack import Hierarchy
from skillstack.reports.readouts import Readout, readout, skill_readout

PUSH = 0.35  # of the speed of a fall from the body's own height
LOOKAHEAD, SMOOTHING = 0.4, 0.3  # seconds: of the ghost, and over which `achieved` is averaged
STICK = 0.8  # the share of a command's limits that a key gives


class Session:
    """environment: one single MuJoCo environment."""

    def __init__(self, stack: Hierarchy, environment: Environment):
        self.stack, self.environment, self.space = stack, environment, stack.top.interface.command
        self.env: Any = environment.vector.envs[0].unwrapped
        physics = getattr(self.env, "physics", self.env)  # the Control Suite's
        if not (hasattr(physics, "model") and hasattr(physics, "data")):
            raise SkillstackError(
                "drive needs a MuJoCo environment. `skillstack play` shows any run."
            )
        self.model, self.data = (getattr(x, "ptr", x) for x in (physics.model, physics.data))
        rate = environment.spaces.embodiment and environment.spaces.embodiment.rate
        self.dt = environment.action_repeat / (rate or 1 / self.model.opt.timestep)
        self._episodes, self._random = 0, np.random.default_rng(0)
        self.reset()
        self.command = self.resting_command()

    def reset(self) -> None:
        self.observation, self._episodes = (
            self.environment.reset(self._episodes),
            self._episodes + 1,
        )
        self.control = Control(self.stack.levels.values(), 1, training=False)
        self.shown: Readout | None = None
        mujoco.mj_kinematics(self.model, self.data)

    def resting_command(self) -> Tensor:
        """Zero, or for a place, where it is now."""
        space, zero = self.space, torch.zeros(self.space.size)
        if isinstance(space, Placement):
            return space.from_user(self.observation["position"][0])
        if isinstance(space, Goals):
            found = readout(self.stack.top, self.observation, zero[None])
            return space.project(
                space.member(found.achieved[0] if found and self.takes_places else zero)
            )
        return space.project(zero)

    @property
    def takes_places(self) -> bool:
        return isinstance(self.space, Placement) or self.stack.top.offer.goal_groups == (
            "position",
        )

    def steer(self, ahead: float, left: float, turn: float) -> None:
        """From a gamepad's or the keys' three axes, each from -1 to 1."""
        space = self.space
        if self.takes_places or isinstance(space, Discrete) or not space.size:
            return
        axes = torch.tensor(
            [ahead, left, turn] if isinstance(space, Joystick) else [ahead, left + turn]
        )
        axes = axes.clamp(-1, 1)[: space.size]
        command = self.resting_command() if isinstance(space, Goals) else torch.zeros(space.size)
        command[: len(axes)] += axes * (1 if isinstance(space, Sphere) else STICK)
        self.command = space.project(command)

    def aim(self, place: np.ndarray) -> None:
        """At an x and a y: the command, if that is a place, or else the environment's goal."""
        if isinstance(self.space, Goals) and self.takes_places:
            wanted = self.space.place(self.command)
            wanted[:2] = torch.from_numpy(place)
            self.command = self.space.member(wanted).clamp(-1, 1)
        elif "goal" in self.observation and isinstance(self.env, SingleEnv):
            self.env.move_goal(place)

    @property
    def target(self) -> np.ndarray | None:
        """The place to mark, in two or three dimensions."""
        if isinstance(self.space, Goals) and self.takes_places:
            return self.space.place(self.command).numpy()[:3]
        if (goal := self.observation.get("goal")) is None or (
            goal.shape[1] != 2 and goal.shape[1] % 3
        ):
            return None
        return goal[0, :2].numpy()

    def push(self) -> None:
        """The first free body, in a random direction."""
        for joint in np.flatnonzero(self.model.jnt_type == mujoco.mjtJoint.mjJNT_FREE.value)[:1]:
            angle, height = self._random.uniform(0, 2 * np.pi), self.size
            speed, dof = PUSH * np.sqrt(2 * 9.81 * height), self.model.jnt_dofadr[joint]
            self.data.qvel[dof : dof + 2] += speed * np.array([np.cos(angle), np.sin(angle)])

    @property
    def size(self) -> float:
        """Roughly that of the robot, in metres."""
        robot = self.stack.top.interface.robot
        if "workspace" in robot:
            return float(np.ptp(robot["workspace"], axis=0).max()) * 0.8
        return float(robot.get("leg_length") or 0.6)

    def step(self) -> str | None:
        """Says how the episode has ended, if it has. The next one then begins."""
        before, command = self.observation, self.command[None]
        step = self.environment.step(
            self.control.decide(before, command if self.space.size else None)
        )
        self.control.advance(step)
        self.observation, top = step.observation, self.stack.top
        now = readout(top, step.outcome, command) or skill_readout(
            top, before, step.outcome, command, self.dt
        )
        if now is not None and self.shown is not None and not self.takes_places:
            now = now._replace(
                achieved=self.shown.achieved.lerp(now.achieved, min(self.dt / SMOOTHING, 1))
            )
        self.shown = now
        mujoco.mj_kinematics(self.model, self.data)
        if not step.ended:
            return None
        return (
            "It reached the goal."
            if step.success
            else "It fell."
            if step.terminated
            else "Time ran out."
        )

    def choices(self) -> dict[str, str]:
        """What each level but the lowest has told the one below."""
        names, levels = list(self.stack.levels), list(self.stack.levels.values())
        return {
            f"{name} → {below}": level.interface.command.label(carry.action[0])
            for name, below, level, carry in zip(
                names, names[1:], levels[1:], self.control.carries, strict=False
            )
        }

    @torch.no_grad()
    def predicted_pose(self) -> np.ndarray | None:
        """The qpos that the bottom level's world model expects in LOOKAHEAD seconds, if it has
        one."""
        level, carry = self.control.levels[-1], self.control.carries[-1]
        if level.model is None or not isinstance(self.env, SingleEnv):
            return None
        seen = self.observation
        for _ in range(round(LOOKAHEAD / self.dt)):
            seen = dict(
                level.model(
                    seen, level.act(seen, carry.command, carry.memory, False).action
                ).observation
            )
        groups = {name: each[0].double().numpy() for name, each in seen.items()}
        return self.env.task.pose_of(groups, self.data.qpos.copy())
