"""From a file to the body's poses."""

import contextlib
import os
import re

import gymnasium
import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillstack import SkillstackError
from skillstack.motion.bvh import MAX_BYTES, read_bvh
from skillstack.motion.joint_map import read_joint_map
from skillstack.motion.planar.library import load_clips
from skillstack.motion.planar.retargeting import velocities
from skillstack.motion.sources import clip_files
from tests.clips import CAPTURES, HUMANOID, RIGS, SPEED, angles, bvh, saved

WALKER = gymnasium.make("skillstack/Walker-v0").unwrapped


def poses(path, joint_map=None, body=WALKER):
    (clip,) = load_clips(str(path), read_joint_map(joint_map), body.model, body.dt)
    return clip.qpos


def assert_is_the_walk(qpos):
    seconds = np.arange(61) / 30
    legs = [angles(seconds, side) for side in ("right", "left")]
    expected = [0 * seconds, *(x for hip, knee in legs for x in (hip, knee, -hip - knee))]
    expected[3], expected[6] = (ankle.clip(-45, 45) for ankle in (expected[3], expected[6]))
    free = (np.abs(expected[3]) < 45) & (np.abs(expected[6]) < 45)
    assert free.mean() > 0.2
    np.testing.assert_allclose(np.degrees(qpos[free, 2:]), np.transpose(expected)[free], atol=0.5)
    assert qpos[:, 0] == pytest.approx(SPEED * seconds, abs=0.005)


def test_a_known_walk_gives_its_angles_and_its_mirror_image(tmp_path):
    plain, mirrored = poses(saved(tmp_path))
    assert_is_the_walk(plain)
    np.testing.assert_allclose(mirrored, plain[:, [0, 1, 2, 6, 7, 8, 3, 4, 5]], atol=1e-4)


def test_the_body_stands_on_the_floor_and_never_in_it(tmp_path):
    lowest = []
    for qpos in poses(saved(tmp_path))[0]:
        WALKER.set_state(qpos, np.zeros(9))
        feet = [WALKER.data.geom(name) for name in ("foot_geom", "foot_left_geom")]
        lowest.append(min(each.xpos[2] - 0.1 * abs(each.xmat[8]) - 0.06 for each in feet))
    assert np.quantile(lowest, [0, 0.2]) == pytest.approx([0, 0], abs=1e-6)


@pytest.mark.parametrize(
    "options",
    [{"rig": rig} for rig in RIGS]
    + [{"up": "+z"}, {"unit": 1}, {"unit": 39.37}, {"rate": 30}, {"rate": 100}, {"order": "XYZ"}]
    + [{"order": "YZX"}, {"heading": 130}, {"positions": True}, {"t_pose": 1}, {"t_pose": 20}],
    ids=str,
)
def test_every_tools_export_gives_the_same_motion(options, tmp_path):
    assert_is_the_walk(poses(saved(tmp_path, bvh(**options)))[0])


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace("\n", " \n\n"),
        lambda text: text.replace("\n{", " {"),
        lambda text: text.replace("JOINT ", "JOINT Zoë:"),
        str.rstrip,
        str.lower,
        lambda text: text.replace("MOTION", "# a note\nMOTION"),
        lambda text: text + "\x1a",
        lambda text: text + "\x00\x00",
        lambda text: text.replace("Frames: 121", "Frames: 120"),
        lambda text: text.replace("Frames: 121", "Frames: 122"),
        lambda text: re.sub("(OFFSET.*)", r"\1 0 0 0", text),
        lambda text: text.replace("JOINT Head", "JOINT Neck"),
    ],
)
def test_how_the_text_was_saved_changes_nothing(resave, tmp_path):
    assert_is_the_walk(poses(saved(tmp_path, resave(bvh())))[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("names: {left_knee: LeftUpLeg}", "left_knee: LeftUpLeg.*not three joints of one chain"),
        ("names: {left_knee: RightLeg}", "not three joints of one chain"),
        ("names: {left_knee: LeftFoot, left_ankle: LeftToeBase}", "the bones between them are"),
        ("names: {left_toe: Head}", "Head is not below that ankle"),
        ("names: {head: LeftFoot}", "LeftFoot is not above the hips"),
        (
            "names: {left_hip: RightUpLeg, left_knee: RightLeg, left_ankle: RightFoot,\n"
            "  right_hip: LeftUpLeg, right_knee: LeftLeg, right_ankle: LeftFoot}",
            "left and right swapped",
        ),
        ("leg_length: 95", r"leg_length is 95 m, but this body's hips are 1\.0\d m"),
    ],
)
def test_a_joint_map_that_cannot_be_right_is_refused(text, message, tmp_path):
    with pytest.raises(SkillstackError, match=message):
        poses(saved(tmp_path), saved(tmp_path, text, "map.yaml"))


def test_a_joint_map_names_what_the_shape_does_not_show(tmp_path):
    path = saved(tmp_path, bvh("french").replace("OFFSET -0.0 -45.0 -0.0", "OFFSET 0 -20 0"))
    with pytest.raises(SkillstackError, match=r"walk\.bvh: .* left_hip, left_knee.*GenouLx.*names"):
        poses(path)
    parts = {"hip": "Cuisse", "knee": "Genou", "ankle": "Cheville"}
    names = [
        f"  {side}_{part}: {name}{side[0].upper()}x"
        for side in ("left", "right")
        for part, name in parts.items()
    ]
    knees = poses(path, saved(tmp_path, "\n".join(["names:", *names]), "map.yaml"))[0, :, 4]
    assert np.degrees([knees.min(), knees.max()]) == pytest.approx([-60, -10], abs=3)


def test_a_skeleton_that_ends_at_the_ankles_keeps_its_feet_square(tmp_path):
    text = re.sub(r"OFFSET \S+ -5\.0 15\.0|OFFSET 0\.0 0\.0 5\.0", "OFFSET 0 0 0", bvh())
    qpos = poses(saved(tmp_path, text))[0]
    assert np.degrees(qpos[:, 4]) == pytest.approx(angles(np.arange(61) / 30, "right")[1], abs=1.2)
    assert np.degrees(qpos[:, 5]).std() < 1


def test_a_body_with_a_free_root_follows_a_map_of_its_own(tmp_path):
    humanoid, path = gymnasium.make("Humanoid-v5").unwrapped, saved(tmp_path, bvh(heading=40))
    with pytest.raises(SkillstackError, match=r"body 'thigh'.*right_thigh.*joint map of its own"):
        poses(path, body=humanoid)
    qpos = poses(path, saved(tmp_path, HUMANOID, "map.yaml"), humanoid)[0]
    knee = np.degrees(qpos[:, humanoid.model.joint("right_knee").qposadr[0]])
    hip, expected = angles(np.arange(len(qpos)) * humanoid.dt, "right")
    reachable = hip > -19  # this body's thigh goes back by 20 degrees at most
    assert knee[reachable] == pytest.approx(expected[reachable], abs=1)
    qvel = velocities(humanoid.model, qpos, humanoid.dt)
    assert qvel[:, :2].mean(0) == pytest.approx([SPEED * 0.8 / 0.95, 0], abs=0.02)


def test_velocities_are_those_that_take_the_simulator_from_frame_to_frame(tmp_path):
    qpos = poses(saved(tmp_path))[0]
    moved = qpos[9].copy()
    mujoco.mj_integratePos(WALKER.model, moved, velocities(WALKER.model, qpos, 1 / 30)[10], 2 / 30)
    assert moved == pytest.approx(qpos[11])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], r"cut short: it declares 121 frames and holds \d+"),
        (lambda text: text[:500], "cut short"),
        (lambda text: "", "no ROOT"),
        (
            lambda text: text.replace("Frames: 121", "Frames: 60"),
            "declares 60 frames and holds 121",
        ),
        (lambda text: re.sub("(OFFSET.*)", r"\1 0 9 0", text), "OFFSET of Hips must be three"),
        (lambda text: text.replace("Zrotation", "Zscale", 1), "CHANNELS of Hips.* Zscale"),
        (lambda text: text.replace("Frames: 121", "Frames: 99999999999"), "at most 600"),
        (lambda text: text.replace("Time: 0.0166667", "Time: 0"), "more than 0 s"),
        (lambda text: text.replace("100.000000", "nan", 1), "not a finite number"),
        (lambda text: text.replace("100.000000", "100,000000"), "'100,000000'"),
        (lambda text: bvh(seconds=0.02), "under 2 control steps"),
        (lambda text: bvh(unit=0), "legs have no length"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(damage, message, tmp_path):
    with pytest.raises(SkillstackError, match=rf"walk\.bvh: .*{message}"):
        poses(saved(tmp_path, damage(bvh())))


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    os.truncate(path := saved(tmp_path), MAX_BYTES + 1_000_000)
    with pytest.raises(SkillstackError, match=r"51\.0 MB, and the limit is 50"):
        poses(path)


@given(st.integers(0, 60), st.sampled_from(["", "}", "JOINT x", "CHANNELS 1 Xscale", "OFFSET 1"]))
def test_no_broken_line_causes_a_crash(tmp_path_factory, index, line):
    lines = bvh(seconds=0.2).splitlines()
    lines[index] = line
    with contextlib.suppress(SkillstackError):
        assert np.isfinite(poses(saved(tmp_path_factory.mktemp("bvh"), "\n".join(lines)))).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("segment: []", "Did you mean 'segments'"),
        ("names: {left_kne: x}", "Did you mean 'left_knee'"),
        ("segments: [{body: torso}]", r"segments\[0\] needs along, from, to"),
        ("hips: {body: torso, at: [0, 1]}", "at least 3 entries"),
        ("leg_length: 95 cm", "leg_length must be"),
        ("names: [", "Cannot read"),
    ],
)
def test_a_mistake_in_a_joint_map_is_named(text, message, tmp_path):
    with pytest.raises(SkillstackError, match=rf"map\.yaml: .*{message}"):
        read_joint_map(saved(tmp_path, text, "map.yaml"))


def test_a_folder_gives_its_clips_and_not_what_systems_leave_in_it(tmp_path):
    for name in ("b.BVH", "deep/a.bvh", "._b.bvh", ".trash/c.bvh", "notes.txt"):
        saved(tmp_path, "", name)
    assert clip_files(tmp_path) == [tmp_path / "b.BVH", tmp_path / "deep/a.bvh"]
    with pytest.raises(SkillstackError, match="no motion file or folder"):
        clip_files(tmp_path / "nowhere")


@pytest.mark.skipif(not CAPTURES.is_dir(), reason="SKILLSTACK_CAPTURES has no motion capture")
@pytest.mark.parametrize(
    ("name", "joint", "position"),
    [
        ("cmu_02_01_walk", "LeftFoot", [10.24, 4.08, -16.98]),
        ("cmu_131_03_hop_max_names", "LeftAnkle", [7.25, 1.92, -28.10]),
        ("fair_zombie_z_up", "LeftFoot", [-4.52, -88.77, 2.15]),
    ],
)
def test_real_captures_are_read_as_two_other_readers_read_them(name, joint, position):
    capture = read_bvh(CAPTURES / f"{name}.bvh")
    assert capture.positions[100, capture.names.index(joint)] == pytest.approx(position, abs=0.006)
