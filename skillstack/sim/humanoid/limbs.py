"""Which joints of a robot are its hips, knees, ankles, shoulders and elbows, from its shape alone.

The file must draw it upright and facing along x, with straight legs. Its arms may be anywhere.
"""

from dataclasses import dataclass
from typing import NamedTuple

import mujoco
import numpy as np

from skillstack.core.errors import SkillstackError
from skillstack.sim.legged.anatomy import ROOT, Anatomy

SIDES = {"left": 1, "right": -1}  # the sign of y
FORWARD, LEFT, UP = np.eye(3)
# Lengths are shares of the height of the hips.
KNEE_HEIGHTS, ANKLE_HEIGHT, TOE_REACH = (0.3, 0.75), 0.25, 0.08
SHORTEST_BONE = 0.1
ELBOW_PLACE = 0.45  # along the arm, from the shoulder to the far end of the hand


class Bone(NamedTuple):
    """A direction in a body's frame, which stands for the line between two points of a person."""

    body: int
    along: np.ndarray
    start: str
    end: str


@dataclass(frozen=True)
class Limbs:
    roles: dict[int, str]  # of joints: waist, hip, knee, ankle, shoulder, elbow or wrist
    bones: list[Bone]
    points: dict[str, tuple[int, np.ndarray]]  # a body and a place in its frame, for `left_knee`...
    feet: list[int]  # bodies, the left one first
    leg_length: float  # from the hip to the ankle


def find_limbs(anatomy: Anatomy) -> Limbs:
    return _Search(anatomy).limbs()


class _Search:
    def __init__(self, anatomy: Anatomy):
        self.anatomy, self.model = anatomy, anatomy.model
        if (self.model.jnt_type == mujoco.mjtJoint.mjJNT_BALL.value).any():
            raise SkillstackError("A humanoid can have no ball joint. Give it three hinges there.")
        drawn = anatomy.grounded(self.model.qpos0)
        ends, self.data = anatomy.feet(drawn), anatomy.place(drawn)
        across = abs(self.data.xpos[ends[0]] - self.data.xpos[ends[-1]])
        if len(ends) != 2 or across[1] <= across[0]:
            raise SkillstackError(
                f"A humanoid must be drawn upright on two feet, facing along x. This has "
                f"{len(ends)} on the floor{', one behind the other' * (len(ends) == 2)}."
            )
        self.ends = sorted(ends, key=lambda body: -self.data.xpos[body, 1])
        self.roles = dict.fromkeys(range(1, self.model.njnt), "waist")
        self.points: dict[str, tuple[int, np.ndarray]] = {}  # so far in the world's frame
        self.bones: list[Bone] = []

    def limbs(self) -> Limbs:
        pelvis = self._fork(*self.ends)
        legs = [self._joints(end, below=pelvis) for end in self.ends]
        if not all(legs):
            raise SkillstackError("Each leg of a humanoid needs a hip and a knee.")
        self.height = self.data.xanchor[legs[0], 2].max()
        feet = [self._leg(side, pelvis, joints) for side, joints in zip(SIDES, legs, strict=True)]
        self._bone(pelvis, "right_hip", "left_hip")
        if hands := self._hands():
            chest = self._fork(*hands)
            for side, hand in zip(SIDES, hands, strict=True):
                self._arm(side, chest, hand)
            self._bone(chest, "right_shoulder", "left_shoulder")
            for body in dict.fromkeys([pelvis, chest]):
                self._bone(body, "hips", "shoulders", UP)
        else:
            self._bone(pelvis, "hips", "head", UP)
        leg = np.diff([self.points[f"left_{x}"][1] for x in ("hip", "knee", "ankle")], axis=0)
        points = {
            name: (body, self._local(body, place - self.data.xpos[body]))
            for name, (body, place) in self.points.items()
        }
        return Limbs(self.roles, self.bones, points, feet, np.linalg.norm(leg, axis=1).sum())

    def _leg(self, side: str, pelvis: int, joints: list[int]) -> int:
        """Returns the foot."""
        anchors, bodies = self.data.xanchor, self.model.jnt_bodyid
        heights = anchors[:, 2] / self.height
        knees = [
            each
            for each in joints[1:]
            if KNEE_HEIGHTS[0] < heights[each] < KNEE_HEIGHTS[1]
            and abs(self.data.xaxis[each, 1]) > 0.7
        ]
        if not knees:
            raise SkillstackError(f"Its {side} leg has no knee: a hinge across it, halfway down.")
        knee = min(knees, key=lambda each: abs(heights[each] - 0.55))
        hips, lower = joints[: joints.index(knee)], joints[joints.index(knee) + 1 :]
        ankles = [each for each in lower if heights[each] < ANKLE_HEIGHT]
        ankles = [
            x for x in ankles if (anchors[x] - anchors[ankles[0]])[0] < TOE_REACH * self.height
        ]
        self.roles |= dict.fromkeys(hips, "hip") | {knee: "knee"} | dict.fromkeys(lower, "ankle")
        thigh, shin, foot = bodies[hips[-1]], bodies[knee], bodies[(ankles or [knee])[-1]]
        ankle = anchors[ankles[0]] if ankles else anchors[knee] * [1, 1, 0.1]
        places = {
            "hip": (pelvis, self._meeting_point(hips)),
            "knee": (shin, anchors[knee]),
            "ankle": (foot, ankle),
            "toe": (foot, ankle * [1, 1, 0] + 0.15 * self.height * FORWARD),
        }
        self.points |= {f"{side}_{name}": each for name, each in places.items()}
        self._bone(thigh, f"{side}_hip", f"{side}_knee")
        self._bone(shin, f"{side}_knee", f"{side}_ankle")
        return int(foot)

    def _hands(self) -> list[int]:
        """On each side, the jointed body outside the legs with the longest way to it."""
        legs = {each for each, role in self.roles.items() if role != "waist"}
        hands = []
        for sign in SIDES.values():
            aside = [
                body
                for body in set(self.model.jnt_bodyid.tolist())
                if sign * (self.data.xpos[body] - self.data.xpos[ROOT])[1] > 0.1 * self.height
                and not legs & set(self._joints(body))
            ]
            if not aside:
                return []
            hands.append(max(aside, key=lambda x: (self._way(self._joints(x), x)[-1], x)))
        return hands

    def _arm(self, side: str, chest: int, hand: int) -> None:
        joints = self._joints(hand, below=chest)
        anchors, way, bodies = self.data.xanchor, self._way(joints, hand), self.model.jnt_bodyid
        shortest = SHORTEST_BONE * self.height

        def bends(index: int) -> bool:
            bone = anchors[joints[index]] - anchors[joints[0]]
            along = abs(bone @ self.data.xaxis[joints[index]])
            return way[index] > shortest and along < 0.7 * np.linalg.norm(bone)

        count = min(
            filter(bends, range(len(joints))),
            key=lambda index: abs(way[index] / way[-1] - ELBOW_PLACE),
            default=len(joints),
        )
        shoulders, lower, tip = joints[:count], joints[count:], self._tip(hand)
        self.roles |= dict.fromkeys(shoulders, "shoulder") | dict.fromkeys(lower, "wrist")
        upper_arm = bodies[shoulders[-1]]
        self.points[f"{side}_shoulder"] = chest, self._meeting_point(shoulders)
        self.points[f"{side}_elbow"] = upper_arm, anchors[lower[0]] if lower else tip
        self._bone(upper_arm, f"{side}_shoulder", f"{side}_elbow")
        if lower:
            self.roles[lower[0]] = "elbow"
            self.points[f"{side}_wrist"] = bodies[lower[0]], tip
            self._bone(bodies[lower[0]], f"{side}_elbow", f"{side}_wrist")

    def _bone(self, body: int, start: str, end: str, direction: np.ndarray | None = None) -> None:
        if direction is None:
            direction = self.points[end][1] - self.points[start][1]
        along = self._local(body, direction / np.linalg.norm(direction))
        self.bones.append(Bone(int(body), along, start, end))

    def _local(self, body: int, vector: np.ndarray) -> np.ndarray:
        return vector @ self.data.xmat[body].reshape(3, 3)

    def _fork(self, first: int, second: int) -> int:
        return max({ROOT} | set(self.anatomy.chain(first)) & set(self.anatomy.chain(second)))

    def _joints(self, body: int, below: int = ROOT) -> list[int]:
        bodies = [each for each in self.anatomy.chain(body) if each > below]
        return np.flatnonzero(np.isin(self.model.jnt_bodyid, bodies)).tolist()

    def _tip(self, link: int) -> np.ndarray:
        """The centre of the link's furthest geom."""
        own = self.model.body_weldid[self.model.geom_bodyid] == link
        places = [*self.data.geom_xpos[own], self.data.xipos[link]]
        return max(places, key=lambda each: float(np.linalg.norm(each - self.data.xpos[link])))

    def _way(self, joints: list[int], link: int) -> np.ndarray:
        """The distance along a limb to each of its joints, and last to its tip."""
        places = np.vstack([self.data.xanchor[joints], self._tip(link)])
        return np.r_[0, np.linalg.norm(np.diff(places, axis=0), axis=1).cumsum()]

    def _meeting_point(self, joints: list[int]) -> np.ndarray:
        """The point nearest to their axes, since a robot's hip is three motors in a row."""
        anchors, axes = self.data.xanchor[joints], self.data.xaxis[joints]
        across = 1.01 * np.eye(3) - axes[:, :, None] * axes[:, None, :]
        return np.linalg.solve(across.sum(0), np.einsum("jab,jb->a", across, anchors))
