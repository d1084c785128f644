"""Clips of every format, on a humanoid."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from skillstack import SkillstackError
from skillstack.motion.formats import read_motion
from skillstack.motion.humanoid.feet import feet_in, foot_slide
from skillstack.motion.humanoid.looping import looped
from skillstack.motion.loading import load_sources
from skillstack.motion.sources import parse_sources
from skillstack.sim.humanoid.humanoid import load_humanoid
from tests.clips import CAPTURES, angles, bvh, saved

ROBOT = load_humanoid("skillstack/humanoid", {})


def loaded(path, **settings):
    sources = parse_sources({"path": path} | settings)
    (clips,), warnings = load_sources(sources, None, ROBOT.model, ROBOT.dt, ROBOT)
    return [each.qpos[0] for each in clips], warnings


def clip(path, **settings):
    return loaded(path, **settings)[0][0]


def degrees(qpos, joint):
    return np.degrees(qpos[:, ROBOT.model.joint(joint).qposadr[0]])


def yaw(qpos):
    return np.unwrap(Rotation.from_quat(qpos[:, 3:7], scalar_first=True).as_euler("ZYX")[:, 0])


WALK = clip("skillstack/walk")


def test_a_bvh_files_knees_reach_the_robot(tmp_path):
    qpos = clip(saved(tmp_path, bvh(arms=True, seconds=1, up="+z", heading=70)))
    for side in ("left", "right"):
        _, knee = angles(np.arange(len(qpos)) * ROBOT.dt, side)
        assert np.sqrt(np.square(degrees(qpos, f"{side}_knee") + knee).mean()) < 10


def test_a_second_reading_comes_from_the_cache(tmp_path, monkeypatch):
    first = clip(saved(tmp_path, bvh(arms=True, seconds=0.5)))
    monkeypatch.delattr("skillstack.motion.humanoid.retargeting.retarget")
    np.testing.assert_array_equal(
        clip(saved(tmp_path, bvh(arms=True, seconds=0.5), "copy.bvh")), first
    )
    with pytest.raises(ImportError):
        clip(saved(tmp_path, bvh(arms=True, seconds=0.6)))


@pytest.mark.skipif(not CAPTURES.is_dir(), reason="needs the captured clips")
def test_a_captured_walk_keeps_its_turn_and_its_feet_neither_slide_nor_sink():
    qpos = clip(CAPTURES / "bandai_walk_turn.bvh")
    assert np.degrees(yaw(qpos)[-1] - yaw(qpos)[0]) == pytest.approx(90, abs=20)
    assert foot_slide(qpos, ROBOT) < 0.03 and feet_in(qpos, ROBOT).heights.min() > -0.01


def test_foot_slide_is_the_speed_of_a_body_that_is_dragged():
    dragged = np.tile(ROBOT.standing, (10, 1))
    dragged[:, 1] = 0.7 * ROBOT.dt * np.arange(10)
    assert foot_slide(dragged, ROBOT) == pytest.approx(0.7)


def test_an_amass_file_needs_no_body_model(tmp_path):
    """SMPL-H's layout, with z up. The person turns by 1 rad, and bends the left knee by as much."""
    ramp = np.linspace(0, 1, 61)
    poses = np.zeros((61, 52, 3))
    poses[:, 0] = Rotation.from_euler("xz", np.c_[0 * ramp + np.pi / 2, ramp]).as_rotvec()
    poses[:, 4, 0] = ramp
    arrays = {"poses": poses.reshape(61, -1), "trans": np.tile([0, 0, 0.9], (61, 1))}
    np.savez(path := tmp_path / "a.npz", **arrays, mocap_framerate=60.0, gender="female")
    qpos = clip(path)
    assert len(qpos) == 31 and yaw(qpos)[-1] - yaw(qpos)[0] == pytest.approx(1, abs=0.05)
    assert degrees(qpos, "left_knee")[-1] == pytest.approx(np.degrees(1), abs=10)
    assert degrees(qpos, "right_knee").max() < 20


def as_csv(qpos):
    return "".join(",".join(f"{x:.6f}" for x in row) + "\n" for row in qpos)


def written(folder, text, name="walk.csv"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "x,y,z" + ",angle" * 27 + "\n" + text + "\n\n",
        lambda text: "# a walk\n# x;y;z\n" + text.replace(",", ";"),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", ", ").replace("\n", ",\n"),
    ],
)
def test_a_robots_csv_gives_its_own_frames_however_it_was_saved(resave, tmp_path):
    qpos = clip(written(tmp_path, resave(as_csv(WALK))), rate=30)
    np.testing.assert_allclose(qpos[:, 3:], WALK[:, 3:], atol=1e-4)
    np.testing.assert_allclose(qpos[:, :3], WALK[:, :3], atol=0.01)


def test_an_npz_of_qpos_is_resampled_from_its_own_rate(tmp_path):
    np.savez(path := tmp_path / "walk.npz", qpos=WALK[:41], fps=60)
    np.testing.assert_allclose(clip(path)[:, 3:], WALK[:41:2, 3:], atol=1e-4)


STILL = np.tile(np.r_[ROBOT.standing[:3], 0, 0, 0, 1, ROBOT.standing[7:]], (9, 1))


def turned_to(quaternion):
    return np.c_[WALK[:, :3], np.tile(quaternion, (len(WALK), 1)), WALK[:, 7:]]


@pytest.mark.parametrize(
    ("text", "rate", "message"),
    [
        (as_csv(WALK), None, "does not state its frame rate"),
        (as_csv(WALK), 0.03, "rate must be from 5"),
        (as_csv(WALK[:, :-1]), 30, "29 numbers for each frame, and this robot's qpos has 30"),
        (as_csv(np.c_[WALK[:, :7], np.degrees(WALK[:, 7:])]), 30, "must be in radians"),
        (as_csv(np.c_[100 * WALK[:, :3], WALK[:, 3:]]), 30, "must be in metres"),
        (as_csv(STILL), 30, "begin or end with w"),
        (as_csv(turned_to([np.nan, 0, 0, 1])), 30, "not a finite number"),
        (as_csv(WALK)[:-90], 30, r"Line \d+ has 21 cells, and line 1 has 30"),
        ("#DIV/0!" + as_csv(WALK)[as_csv(WALK).index(",") :], 30, "#DIV/0!"),
        ("", 30, "no frames"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_csv_that_is_wrong_or_unclear_gets_its_cause_named(text, rate, message, tmp_path):
    with pytest.raises(SkillstackError, match=f"walk.csv.*{message}"):
        clip(written(tmp_path, text), rate=rate)


def test_the_order_in_which_the_robot_is_upright_is_taken(tmp_path):
    qpos = clip(written(tmp_path, as_csv(turned_to([0, 0, 1, 0]))), rate=30)
    np.testing.assert_allclose(abs(qpos[0, 3:7]), [0, 0, 0, 1])


def test_a_stated_order_settles_the_quaternion(tmp_path):
    path = written(tmp_path, as_csv(STILL))
    yaws = [abs(yaw(clip(path, rate=30, quaternion=x))[0]) for x in ("xyzw", "wxyz")]
    assert yaws == pytest.approx([0, np.pi])


def test_a_folder_may_hold_other_files(tmp_path):
    np.savez(tmp_path / "shape.npz", betas=np.zeros(16))
    np.savez(tmp_path / "walk.npz", qpos=WALK, fps=30)
    clips, (warning,) = loaded(tmp_path)
    assert len(clips) == 1 and "shape.npz is left out" in warning


@given(st.binary(max_size=60) | st.text('0123456789,.e-\n" ', max_size=60), st.booleans())
def test_any_bytes_give_frames_or_a_message(tmp_path_factory, content, is_csv):
    path = written(tmp_path_factory.getbasetemp(), content, "any.csv" if is_csv else "any.npz")
    try:
        assert np.isfinite(read_motion(path, rate=30).values).all()
    except SkillstackError as error:
        assert str(error).endswith((".", "?")) or ": " in str(error)


def test_a_looped_walk_goes_on_at_its_speed_with_no_jump():
    long = looped(WALK, ROBOT.model.qpos0[3:7], ROBOT.dt, 300)
    assert len(long) == len(WALK) + 300
    np.testing.assert_allclose(long[:40, 7:], WALK[:40, 7:])
    own, whole = (np.diff(each, axis=0) for each in (WALK, long))
    assert abs(whole[:, 7:]).max() <= 1.2 * abs(own[:, 7:]).max()
    speeds = [np.linalg.norm(each[:, :2], axis=1).mean() for each in (own, whole)]
    assert speeds[1] == pytest.approx(speeds[0], rel=0.1)
