"""Walking as a joystick says, over any ground. The level holds the command, and rewards it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from skillstack.core.constants import constant
from skillstack.core.rotations import turned
from skillstack.envs.tasks.gait_rewards import CLEARANCE, WEIGHTS, GaitCosts, gait_weights
from skillstack.envs.tasks.robot_observations import Legged
from skillstack.envs.tasks.task import Draws, Outcome, Start
from skillstack.envs.tasks.walking import StayUp
from skillstack.sim.legged.trials import fallen_poses
from skillstack.sim.scene import FlatGround, State

# None of them is on speed, on turning or on standing with all feet down.
WALK_WEIGHTS = dict.fromkeys(WEIGHTS, 0.0) | {
    "tilt": 1.5,
    "rocking": 0.4,
    "bouncing": 1.2,
    "height": 3.0,
    "action_rate": 0.015,
    "posture": 1.2,  # with less it splays its legs, which is steady but too short for a stair
    "torque": 0.25,
    "dragging": 0.4,
    "touchdowns": 0.1,
    "imbalance": 0.2,
    "knees": 0.8,
}
CROUCHING = 5.0  # where it may start fallen, the cost of each standing height that it lacks
HIGH_STEPS = 0.4  # leg lengths more by which a foot should lift, on the roughest ground
CLIMBING, STEEPEST = 2.0, 0.3  # the weight of the slope along its heading, and the most that counts
AROUND = np.array([[np.cos(x), np.sin(x)] for x in np.arange(6) * np.pi / 3])
ON_THE_OPEN_FLOOR, ANY_WAY, YAW_SPREAD = 0.2, 0.1, 0.4  # two shares of episodes, and radians
CROSSED, SLIPS_BACK = 6.0, 0.4  # leg lengths along a lane, and the chance of an easier one without


class Attempt(NamedTuple):
    """An episode on generated terrain, as the curriculum needs it afterwards."""

    lane: float  # -1 is the open floor
    start: float  # along x
    uphill: float  # 1 or -1, along x
    counts: float  # 0 if it was put on the open floor, although it has reached a lane
    is_first: float


class Walk(StayUp):
    """The reward is exp(a term for slopes - the gait's costs), so it can be a factor on another.

    fallen: the share of episodes that start lying in a random way. A fall then ends none, and the
    group `upright` says how far it has got up: from 0 on its back to 1 when it stands.

    On generated terrain, a robot that gets past a feature starts its next episode in a harder lane.
    After a fall it gets an easier one, and may after getting nowhere (Rudin et al. 2022). Below the
    first lane is the open floor, where one that gets nowhere at first goes at once: a gait that is
    first found on stairs is a crawl, and stays one.
    """

    body: Legged

    def __init__(self, body: Legged, seconds: float, costs: Mapping[str, float], fallen: float):
        super().__init__(body, seconds)
        self.costs, self.fallen, self.terrain = (
            GaitCosts(body),
            fallen,
            body.robot.terrain,
        )
        weights = gait_weights(costs, WALK_WEIGHTS)
        self.weights = {name: -weight for name, weight in weights.items() if weight}
        self._lying = fallen_poses(body.robot.alone, body.robot.standing) if fallen else None

    def draw_start(self, random: np.random.Generator) -> Start:
        lane = random.integers(len(self.terrain.lanes)) if self.terrain else 0
        return self._start(random, lane, is_first=True)

    def draw_next(self, random: np.random.Generator, last: State, draws: Draws) -> Start:
        if self.terrain is None:
            return self.draw_start(random)
        was = Attempt(*draws["lane"].tolist())
        along = float(self.body.position(last)[0]) - was.start
        lane, gone = was.lane, was.uphill * along / self.body.robot.leg_length
        if was.is_first and gone < CROSSED:
            lane = -1
        elif was.counts and self.body.has_fallen(last):
            lane -= 1
        elif was.counts:
            lane += 1 if gone > CROSSED else -(random.random() < SLIPS_BACK)
        lanes = len(self.terrain.lanes)  # beyond the last, it practises any again
        return self._start(
            random, random.integers(lanes // 2, lanes) if lane >= lanes else max(int(lane), -1)
        )

    def _start(
        self, random: np.random.Generator, lane: int | np.integer, is_first: bool = False
    ) -> Start:
        place, draws, is_lying = None, {}, random.random() < self.fallen
        if (terrain := self.terrain) is not None:
            x, yaw = random.choice(terrain.starts)
            way = np.cos(yaw)  # uphill. To turn round and walk down is no success.
            yaw += random.uniform(-YAW_SPREAD, YAW_SPREAD)
            yaw = random.uniform(0, 2 * np.pi) if random.random() < ANY_WAY else yaw
            in_lane = random.random() > ON_THE_OPEN_FLOOR and not is_lying and lane >= 0
            xy = [x, terrain.lanes[lane]] if in_lane else terrain.open_floor
            attempt = Attempt(float(lane), xy[0], way, float(in_lane or lane < 0), is_first)
            place, draws = np.r_[xy, 0, yaw], {"lane": np.array(attempt, float)}
        qpos, qvel, own = self.body.draw_start(random, place)
        if is_lying and self._lying is not None:
            qpos = self.body.placed(random.choice(self._lying), place)
        return Start(qpos, qvel, own | draws)

    def outcome(self, before: State, state: State, draws: Draws) -> Outcome:
        trunk, (strictness, slope) = self.body.trunk(state), self._ground(state)
        costs = self.costs(before, state, trunk, CLEARANCE + HIGH_STEPS * (1 - strictness))
        fallen = self.body.has_fallen(state, trunk)
        costs["tilt"] = 2 * (1 - trunk.up[..., 2])  # which goes on growing past 90 degrees
        terms = {name: strictness * costs[name] for name in self.weights}
        if "bouncing" in terms:  # there is no climbing without it
            terms["bouncing"] = strictness * terms["bouncing"]
        if "dragging" in terms:  # the one cost that helps it up a stair, so it grows there
            terms["dragging"] = (4 - 3 * strictness) * costs["dragging"]
        if "height" in terms:  # nor may it crouch there, or its chest meets the steps
            is_low = self.body.height(state) < self.body.robot.standing[2]
            terms["height"] = costs["height"].where(is_low, terms["height"])
        terms["climbing"] = CLIMBING * slope.clamp(max=STEEPEST)
        if not self.fallen:
            return Outcome(terms, fallen)
        terms["crouching"] = -CROUCHING * (0.9 - self._risen(state)).relu()
        return Outcome(terms, torch.zeros_like(fallen))

    def observe(self, state: State, draws: Draws) -> dict[str, Tensor]:
        groups = self.body.observe(state, draws)
        if self.fallen:  # by the angle, as its cosine is flat for a robot on its back
            level = 1 - self.body.trunk(state).up[..., 2].clamp(-1, 1).acos() / np.pi
            groups["upright"] = (level * (1 + self._risen(state)) / 2)[..., None]
        return groups

    def _risen(self, state: State) -> Tensor:
        return (self.body.height(state) / self.body.robot.standing[2]).clamp(0, 1)

    def _ground(self, state: State) -> tuple[Tensor, Tensor]:
        """A factor on the costs, and the size of the slope along the robot's heading.

        The factor is 1 / (1 + 3 u), where the ground within a leg's length differs by u leg lengths
        in height. At their full weight the costs of climbing exceed its gain, and it waits below
        the stairs. Unless the slope is paid for too, it turns and walks along them.
        """
        if isinstance(self.scene.ground, FlatGround):
            return torch.ones_like(state.seconds), torch.zeros_like(state.seconds)
        trunk, length = self.body.entity.qpos(state)[..., None, :3], self.body.robot.leg_length
        cosine, sine = self.body.heading(state)[..., None, :].unbind(-1)
        around = F.pad(turned(constant(AROUND, trunk), cosine, sine), (0, 1))
        heights = self.scene.above_ground(trunk + length * around) / length
        unevenness = heights.amax(-1) - heights.amin(-1)
        return 1 / (1 + 3 * unevenness), (heights[..., 0] - heights[..., 3]).abs() / 2

    def reward(self, terms: Tensor) -> Tensor:
        return terms.sum(-1).exp()
