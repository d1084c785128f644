"""A user's task: a reward function of where the named parts of a scene are."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skillstack.core.constants import constant
from skillstack.core.errors import SkillstackError, suggestion, where_raised
from skillstack.core.rotations import turned
from skillstack.envs.tasks.robot_observations import OWN_GROUPS, PLANAR_MIRROR, Legged
from skillstack.envs.tasks.task import Draws, Outcome, Start
from skillstack.envs.tasks.walking import StayUp
from skillstack.sim.legged.worlds import fixed_sites
from skillstack.sim.scene import State

FREE = 0  # MuJoCo's type of joint


class Parts(dict[str, Tensor]):
    """By name: the x, y and z of `robot`, each free object and each fixed site, the value of each
    sensor, and the robot's groups. All are [batch, size]."""

    def __missing__(self, name: str) -> Tensor:
        raise SkillstackError(
            f"The scene has no '{name}'. It has {', '.join(self)}.{suggestion(str(name), self)}"
        )


class OwnReward(StayUp):
    """function: from the `Parts` after a step and before it, to a reward for each copy, or to that
    and whether it has succeeded. A success or a fall ends the episode.

    scatter: each free object starts up to so many metres from its place, along x and along y.

    The group `parts` has where each object and site is, ahead of the robot and to its left.
    """

    body: Legged

    def __init__(self, body: Legged, seconds: float, function: Callable[..., Any], scatter: float):
        super().__init__(body, seconds)
        self.function, self.scatter, model = function, scatter, body.scene.model
        roots = {x: root for x, root in body.scene.roots.items() if x != "robot"}
        self._objects = [
            x for x, root in roots.items() if model.jnt_type[model.body_jntadr[root]] == FREE
        ]
        self._sites = fixed_sites(model)
        if taken := sorted({*self._objects, *self._sites} & ({*OWN_GROUPS} - {"goal"})):
            raise SkillstackError(
                f"'{taken[0]}' is a group of the robot's. Rename it in the scene."
            )
        self._shown = [*self._objects, *(name for name in self._sites if name != "start")]

    def draw_start(self, random: np.random.Generator) -> Start:
        start = self.body.draw_start(random)
        for name in self._objects:
            start.qpos[self.scene.entities[name].positions][:2] += random.uniform(
                -self.scatter, self.scatter, 2
            )
        return start

    def observe(self, state: State, draws: Draws) -> dict[str, Tensor]:
        groups, places = self.body.observe(state, draws), self._places(state)
        if not self._shown:
            return groups
        ways = torch.stack([places[x][..., :2] - groups["position"] for x in self._shown], dim=-2)
        cosine, sine = groups["heading"][..., None, :].unbind(-1)
        return groups | {"parts": turned(ways, cosine, -sine).flatten(-2)}

    def outcome(self, before: State, state: State, draws: Draws) -> Outcome:
        now, earlier = (Parts(self.body.observe(x, {}) | self._places(x)) for x in (state, before))
        try:
            result = self.function(now, earlier)
        except SkillstackError:
            raise
        except Exception as error:
            raise SkillstackError(f"The reward function failed: {where_raised(error)}") from error
        reward, success = (
            result if isinstance(result, tuple) and len(result) == 2 else (result, None)
        )
        for each in (reward,) if success is None else (reward, success):
            if not isinstance(each, Tensor) or each.shape != state.seconds.shape:
                found = list(each.shape) if isinstance(each, Tensor) else type(each).__name__
                raise SkillstackError(
                    "The reward function must return a tensor with one number for each "
                    "copy, here of "
                    f"shape {list(state.seconds.shape)}, or two such: the reward and the "
                    f"success. It gave {found}."
                )
        fallen, terms = self.body.has_fallen(state), {"own": reward.to(state.seconds)}
        if success is None:
            return Outcome(terms, fallen)
        return Outcome(terms, fallen | success.bool(), success.bool() & ~fallen)

    @property
    def metadata(self) -> dict[str, Any]:
        if (metadata := self.body.metadata)["mirror"] is not None:
            metadata["mirror"]["parts"] = np.kron(np.eye(len(self._shown)), PLANAR_MIRROR)
        return metadata

    def aim(self, camera: Any, state: State) -> None:
        self.body.aim(camera, state)
        camera.elevation, camera.distance = -35, 12 * self.body.robot.leg_length

    def _places(self, state: State) -> dict[str, Tensor]:
        places = {x: self.scene.entities[x].qpos(state)[..., :3] for x in ["robot", *self._objects]}
        robot = places["robot"]
        return places | {x: constant(at, robot).expand_as(robot) for x, at in self._sites.items()}
