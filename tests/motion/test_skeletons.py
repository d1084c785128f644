"""Landmarks come from a skeleton's shape, whatever its names, extra joints and axes."""

import re
from dataclasses import replace

import numpy as np
import pybvh
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from skillstack.motion.bvh import Capture, read_bvh
from skillstack.motion.joint_names import LANDMARKS, LEGS, SIDES
from skillstack.motion.landmarks import find_landmarks
from skillstack.motion.skeleton import Skeleton
from tests.clips import CAPTURES, bvh, saved

MISLEADING = ["LeftUpLeg", "RightFoot", "Head", "knee_L", "LeftLeg", "Hips", "rShin", "LeftHand"]


def person(random, twists, helpers, fingers, tail, floor_root):
    """A walk in metres with x forward and z up: the tree, positions, and each landmark's node."""
    phase, parents, points, marks = np.linspace(0, 4 * np.pi, 40), [], [], {}

    def add(parent, place, mark=None):
        parents.append(parent), points.append(np.broadcast_to(place, (len(phase), 3)))
        marks.update({mark: len(parents) - 1} if mark else {})
        return len(parents) - 1

    def bone(parent, length, angle, mark=None):
        """Swung forward by `angle` from hanging down."""
        angle = angle + 0 * phase
        start, step = (
            points[parent],
            length * np.stack([np.sin(angle), 0 * angle, -np.cos(angle)], 1),
        )
        for share in np.sort(random.uniform(0.2, 0.8, random.integers(twists + 1))):
            parent = add(parent, start + share * step)
        if helpers and random.random() < 0.5:
            parent = add(parent, start + step)
        return add(parent, start + step, mark)

    thigh, shin, trunk, arm = random.uniform([0.36, 0.36, 0.4, 0.24], [0.5, 0.5, 0.6, 0.36])
    root = add(-1, [0, 0, 0]) if floor_root else -1
    pelvis = add(root, np.stack([random.uniform(-0.2, 0.3) * phase, 0 * phase, 1 + 0 * phase], 1))
    chest = bone(pelvis, trunk, np.pi)
    head = bone(bone(chest, 0.1, np.pi), 0.1, np.pi - 0.3, "head")
    add(head, points[head] + [0, 0, 0.15])
    for _ in range(3 * tail):
        tail = bone(pelvis if tail is True else tail, 0.2, -1.5 + 0.3 * np.sin(phase))
    for side, sign in random.permutation([("left", 1), ("right", -1)]):
        swing, out = 0.4 * int(sign) * np.sin(phase), np.array([0, int(sign), 0])
        bend = 0.6 + 0.5 * int(sign) * np.cos(phase)
        hip = add(add(pelvis, points[pelvis]), points[pelvis] + 0.1 * out, f"{side}_hip")
        ankle = bone(bone(hip, thigh, swing, f"{side}_knee"), shin, swing - bend, f"{side}_ankle")
        toe = add(ankle, points[ankle] + [0.13, 0, -0.06], f"{side}_toe")
        add(toe, points[toe] + [0.05, 0, 0])
        collar = add(chest, points[chest] + 0.03 * out)
        shoulder = add(collar, points[chest] + 0.18 * out, f"{side}_shoulder")
        elbow = bone(shoulder, arm, -swing, f"{side}_elbow")
        wrist = bone(elbow, 0.87 * arm, bend - swing, f"{side}_wrist")
        for finger in range(fingers + 1):
            bone(bone(wrist, 0.08, 1 + 0.1 * finger - swing), 0.04, 2)
    return parents, np.stack(points, axis=1), marks


@given(
    seed=st.integers(0, 2**32),
    twists=st.integers(0, 2),
    fingers=st.integers(0, 4),
    extras=st.tuples(st.booleans(), st.booleans(), st.booleans()),
    words=st.lists(st.text(min_size=1, max_size=8) | st.sampled_from(MISLEADING), min_size=1),
    unit=st.sampled_from([1e-2, 1, 39.37, 1000]),
)
def test_any_skeleton_gives_its_landmarks(seed, twists, fingers, extras, words, unit):
    random = np.random.default_rng(seed)
    parents, positions, marks = person(random, twists, extras[0], fingers, *extras[1:])
    positions = unit * positions @ Rotation.random(rng=random).as_matrix()
    names = [str(random.choice(words)) if n in parents else None for n in range(len(parents))]
    found = find_landmarks(
        Skeleton(Capture(names, parents, None, None, positions, 0.05)), LANDMARKS, {}
    )
    for landmark in LEGS:
        np.testing.assert_allclose(positions[:, found[landmark]], positions[:, marks[landmark]])

    def direction(nodes, start, end):
        way = positions[:, nodes[end]] - positions[:, nodes[start]]
        return way / np.linalg.norm(way, axis=1, keepdims=True)

    arms = [
        (f"{x}_{a}", f"{x}_{b}")
        for x in SIDES
        for a, b in [("shoulder", "elbow"), ("ankle", "toe")]
    ]
    for segment in [("left_hip", "head"), *arms]:
        assert (direction(found, *segment) * direction(marks, *segment)).sum(1).min() > 0.99, (
            segment
        )


@pytest.mark.skipif(not CAPTURES.is_dir(), reason="SKILLSTACK_CAPTURES has no motion capture")
@pytest.mark.parametrize("path", sorted(CAPTURES.glob("*.bvh")), ids=lambda path: path.stem)
def test_a_real_skeleton_needs_no_names(path):
    capture, wanted = read_bvh(path), [*LEGS, "head", "left_toe", "left_shoulder", "right_elbow"]
    found = find_landmarks(Skeleton(capture), wanted, {})
    assert re.search("(?i)knee|shin|leg", capture.names[found["left_knee"]])
    assert re.search("^l|Left|_L", capture.names[found["left_knee"]])
    unnamed = replace(capture, names=[name and "joint" for name in capture.names])
    assert find_landmarks(Skeleton(unnamed), wanted, {}) == found


@pytest.mark.parametrize("order", ["ZXY", "XYZ", "YZX"])
def test_rotations_are_kept_and_agree_with_another_reader(order, tmp_path):
    header, motion = bvh(order=order, seconds=0.1).split("Frame Time: 0.0166667\n")
    table = np.random.default_rng(0).uniform(-180, 180, np.loadtxt(motion.splitlines()).shape)
    frames = "\n".join(" ".join(map(str, row)) for row in table)
    path = saved(tmp_path, f"{header}Frame Time: 0.0166667\n{frames}\n")
    capture, other = read_bvh(path), pybvh.read_bvh_file(path, world_up="+y")
    joints = [index for index, name in enumerate(capture.names) if name]
    expected = Rotation.from_euler(order, table[:, 3:].reshape(-1, 3), degrees=True).as_matrix()
    np.testing.assert_allclose(capture.rotations[:, joints].reshape(-1, 3, 3), expected, atol=1e-9)
    np.testing.assert_allclose(capture.positions, other.node_positions(), atol=1e-6)
