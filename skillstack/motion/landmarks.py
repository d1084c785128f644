"""Finding the same points of a person in any skeleton: by its shape, with names as hints."""

import math
from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import cast

import numpy as np

from skillstack.core.errors import SkillstackError
from skillstack.motion.joint_names import ARM, LANDMARKS, LEG, SIDES, hints, side_of
from skillstack.motion.skeleton import Limb, Skeleton, proportion, unit

Landmarks = dict[str, int]  # the node of each
Pair = tuple[Limb, Limb]
# How far knees and toes must point one way, in leg lengths, to say which way the person faces.
CLEAR_FACING = 0.015


def find_landmarks(skeleton: Skeleton, wanted: Collection[str], given: Landmarks) -> Landmarks:
    """given: the joints that the user has named. They are taken as they are, and checked.

    A skeleton that ends at the ankles gets no toes.
    """
    named, required = hints(skeleton.names), {x for x in wanted if not x.endswith("toe")}
    found = _legs(skeleton, named, given)
    if all(f"{side}_{part}" in found for side in SIDES for part in LEG):
        _check_limbs(skeleton, found, LEG)
        found = _toes(skeleton, found, named) | found
        if _facing(skeleton, found) < -CLEAR_FACING:
            raise SkillstackError(
                "With the joint map's names, the knees and toes point backwards. Are left and "
                "right swapped?"
            )
        found = _arms(skeleton, found, named) | found
        found = _head(skeleton, found, named) | found
    if missing := [each for each in LANDMARKS if each in required and each not in found]:
        joints = [name for name in skeleton.names if name is not None]
        raise SkillstackError(
            f"Cannot find these joints in its skeleton: {', '.join(missing)}. It has "
            f"{', '.join(joints[:80])}{', ...' * (len(joints) > 80)}. Say which they are in a YAML "
            f"file, as in 'names: {{{missing[0]}: JOINT}}', and give that as joint_map=FILE to "
            "train, or --joint-map FILE to motion."
        )
    found = {
        landmark: found[landmark] for landmark in LANDMARKS if landmark in found.keys() & wanted
    }
    _check_rest(skeleton, found)
    return found


def _legs(skeleton: Skeleton, named: Landmarks, given: Landmarks) -> Landmarks:
    def score(pair: Pair) -> float:
        """Legs are the long pair, near the root, beyond whose ends the body does not reach."""
        points, size = skeleton.points, sum(skeleton.bone_lengths(pair[0]))
        hips, _, ankles = (points[list(both)].mean(0) for both in zip(*pair, strict=True))
        down = unit((ankles - hips).mean(0))
        beyond = np.median((points[skeleton.body(pair[0][0])] - ankles) @ down, axis=1).max()
        depth = skeleton.depth(skeleton.fork(pair[0][0], pair[1][0]))
        return _fit(skeleton, pair, named, 1.0) - depth - max(beyond - 0.25 * size, 0)

    if (pair := max(skeleton.pairs(), key=score, default=None)) is None:
        return {key: node for key, node in named.items() if key.endswith(LEG)} | given
    found = _sided(pair, LEG)
    facing = _facing(skeleton, found | _toes(skeleton, found, {}))
    if abs(facing) <= CLEAR_FACING:
        sides = [sum(side_of(skeleton.names[node]) for node in limb) for limb in pair]
        facing = sides[0] - sides[1]
        for side, limb, sign in zip(SIDES * 2, [*pair, *pair[::-1]], [9, 9, -9, -9], strict=True):
            facing += sign * any(given.get(f"{side}_{part}") in limb for part in LEG)
        if not facing:
            raise SkillstackError(
                "Cannot tell left from right: its knees never bend, and neither its feet nor its "
                "names say. Name a joint in a joint map, as in 'names: {left_knee: JOINT}'."
            )
    return _sided(pair if facing > 0 else pair[::-1], LEG) | given


def _fit(skeleton: Skeleton, pair: Pair, named: Landmarks, usual_ratio: float) -> float:
    """A pair's length, less for each thing that is odd about it.

    Names settle near ties. Among joints that coincide, the last wins, as it turns the next bone.
    """
    lengths = [skeleton.bone_lengths(limb) for limb in pair]
    total, asymmetry = 0.0, sum(map(math.log, map(proportion, *lengths)))
    for limb, (upper, lower) in zip(pair, lengths, strict=True):
        oddness = 0.4 * abs(math.log(upper / lower / usual_ratio)) + asymmetry
        for bone in pairwise(limb):
            forks = any(map(skeleton.branches, skeleton.between(*bone)))  # such as a hand
            oddness += 3 * skeleton.crookedness(*bone) + 0.1 * forks
        hinted = sum(node in named.values() for node in limb)
        bonus = 0.03 * hinted + 0.1 * (skeleton.names[limb[2]] is not None) + 1e-7 * sum(limb)
        total += (upper + lower) * (1 - oddness + bonus) / 2
    return total


def _sided(pair: Pair, parts: tuple[str, ...]) -> Landmarks:
    return {
        f"{side}_{part}": node
        for side, limb in zip(SIDES, pair, strict=True)
        for part, node in zip(parts, limb, strict=True)
    }


def _facing(skeleton: Skeleton, found: Landmarks) -> float:
    """How far knees and toes point forward, in leg lengths. Below 0, the sides are swapped."""
    point = {landmark: skeleton.points[node] for landmark, node in found.items()}
    left, total = unit(point["left_hip"] - point["right_hip"]), 0.0
    for side in SIDES:
        hip, knee, ankle = (point[f"{side}_{part}"] for part in LEG)
        ahead = knee - (hip + ankle) / 2 + (point.get(f"{side}_toe", ankle) - ankle) / 2
        total += np.median((ahead * np.cross(left, unit(hip - ankle))).sum(-1)) / 2
    return total / _leg_length(skeleton, found)


def _toes(skeleton: Skeleton, legs: Landmarks, named: Landmarks) -> Landmarks:
    """The first node on the way from the ankle to the foot's far end, which is not the heel."""
    found = {}
    for side in SIDES:
        ankle = legs[f"{side}_ankle"]
        reach = {x: length for x in skeleton.below(ankle) if (length := skeleton.length(ankle, x))}
        if reach:
            tip = max(reach, key=reach.__getitem__)
            way = [
                x for x in [*skeleton.ancestors[tip], tip] if reach.get(x, 0) > 0.55 * reach[tip]
            ]
            hinted = [node for key, node in named.items() if key.endswith("toe") and node in reach]
            found[f"{side}_toe"] = (hinted or way)[0]
    return found


def _arms(skeleton: Skeleton, found: Landmarks, named: Landmarks) -> Landmarks:
    legs = {node for side in SIDES for node in _from(skeleton, found[f"{side}_hip"])}
    hinted = {key: node for key, node in named.items() if key.endswith(ARM) and node not in legs}
    if len(hinted) == 6 and not any(_fault(skeleton, hinted, side, ARM) for side in SIDES):
        left, right = (cast(Limb, tuple(hinted[f"{side}_{x}"] for x in ARM)) for side in SIDES)
        pair: Pair | None = left, right
    else:
        above = [
            each
            for each in skeleton.pairs()
            if not legs & {*each[0], *each[1]}
            and _height(skeleton, found, each[0][0]) > 0.2
            and math.prod(_leftness(skeleton, found, limb[0]) for limb in each) < -0.005
        ]
        pair = max(above, key=lambda each: _fit(skeleton, each, named, 1.15), default=None)
    if pair is None:
        return {}
    is_left = _leftness(skeleton, found, pair[0][0]) > _leftness(skeleton, found, pair[1][0])
    return _sided(pair if is_left else pair[::-1], ARM)


def _head(skeleton: Skeleton, found: Landmarks, named: Landmarks) -> Landmarks:
    """The joint of that name if it could be one, or else the highest on the body's midline."""
    tops = [node for key, node in found.items() if key.endswith(("hip", "shoulder"))]
    limbs = {node for top in tops for node in _from(skeleton, top)}
    heights = {
        node: height
        for node in skeleton.body(found["left_hip"])
        if node not in limbs and (height := _height(skeleton, found, node)) > 0.2
    }
    highest = max(heights.values(), default=0)
    if heights.get(named.get("head", -1), -1) > 0.6 * highest:
        return {"head": named["head"]}

    def rank(node: int) -> tuple[bool, bool, float]:
        central = abs(_leftness(skeleton, found, node)) < 0.15
        is_joint = skeleton.names[node] is not None
        return central, is_joint and heights[node] > 0.6 * highest, heights[node]

    if not heights:
        return {}
    top = max(heights, key=rank)
    # Eyes and a jaw branch off from the head.
    trunk = {node for each in tops for node in skeleton.ancestors[each]}
    neck = [
        x for x in skeleton.ancestors[top] if x not in trunk and heights.get(x, 0) > 0.8 * highest
    ]
    return {"head": next(filter(skeleton.branches, neck), top)}


def _from(skeleton: Skeleton, node: int) -> list[int]:
    return [node, *skeleton.below(node)]


def _height(skeleton: Skeleton, found: Landmarks, node: int) -> float:
    """Above the hips, in leg lengths."""
    hips, ankles = (_middle(skeleton, found, part) for part in ("hip", "ankle"))
    heights = (skeleton.points[node] - hips) @ unit((hips - ankles).mean(0))
    return float(np.median(heights)) / _leg_length(skeleton, found)


def _leftness(skeleton: Skeleton, found: Landmarks, node: int) -> float:
    """To the left of the body's midline, in leg lengths."""
    points = skeleton.points
    left = unit(points[found["left_hip"]] - points[found["right_hip"]])
    offsets = ((points[node] - _middle(skeleton, found, "hip")) * left).sum(-1)
    return float(np.median(offsets)) / _leg_length(skeleton, found)


def _middle(skeleton: Skeleton, found: Landmarks, part: str) -> np.ndarray:
    return skeleton.points[[found[f"{side}_{part}"] for side in SIDES]].mean(0)


def _leg_length(skeleton: Skeleton, found: Landmarks) -> float:
    hip, knee, ankle = (found[f"left_{part}"] for part in LEG)
    return sum(skeleton.bone_lengths((hip, knee, ankle)))


def _fault(skeleton: Skeleton, found: Mapping[str, int], side: str, parts: tuple[str, ...]) -> str:
    """Why these three joints are no limb, or nothing."""
    top, middle, end = (found[f"{side}_{part}"] for part in parts)
    upper, lower = skeleton.bone_lengths((top, middle, end))
    if top not in skeleton.ancestors[middle] or middle not in skeleton.ancestors[end]:
        return "they are not three joints of one chain, in that order"
    if upper + lower == 0:
        return f"its {'legs' if parts == LEG else 'arms'} have no length"
    if proportion(upper, lower) > 3:
        return f"the bones between them are {upper:.3g} and {lower:.3g} long"
    if found[f"left_{parts[0]}"] in _from(skeleton, found[f"right_{parts[0]}"]):
        return "the other side has the same joints"
    return ""


def _check_limbs(skeleton: Skeleton, found: Landmarks, parts: tuple[str, ...]) -> None:
    for side in SIDES:
        if fault := _fault(skeleton, found, side, parts):
            joints = ", ".join(f"{side}_{x}: {skeleton.label(found[f'{side}_{x}'])}" for x in parts)
            raise SkillstackError(
                f"These joints cannot be a limb ({joints}): {fault}. A joint map's `names` says "
                "which they are."
            )


def _check_rest(skeleton: Skeleton, found: Landmarks) -> None:
    if all(f"{side}_{part}" in found for side in SIDES for part in ARM):
        _check_limbs(skeleton, found, ARM)
    for landmark, node in found.items():
        ankle = found.get(landmark.replace("toe", "ankle"))
        if landmark.endswith("toe") and ankle not in skeleton.ancestors[node]:
            raise SkillstackError(f"{landmark}: {skeleton.label(node)} is not below that ankle.")
        if landmark == "head" and _height(skeleton, found, node) < 0.1:
            raise SkillstackError(f"head: {skeleton.label(node)} is not above the hips.")
