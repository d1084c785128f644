"""A robot's own motion files, as their tools write them: the clean clip, or the real cause."""

import pickle
import shutil

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from skillstack import SkillstackError
from skillstack.commands.cli import main
from skillstack.motion.humanoid.tracked_clips import tracked_clips
from skillstack.motion.loading import load_sources
from skillstack.motion.screening import screen_for_humanoid
from skillstack.motion.sources import parse_sources
from skillstack.sim.files.robot_files import BUNDLED
from skillstack.sim.humanoid.humanoid import load_humanoid
from tests.clips import CAPTURES, bvh, saved
from tests.command_line import ROOT
from tests.robots.files import written

ROBOT = load_humanoid("skillstack/humanoid", {})
JOINTS = [ROBOT.model.joint(index).name for index in range(1, ROBOT.model.njnt)]
NAMES = ["x", "y", "z", "qw", "qx", "qy", "qz", *JOINTS]


def read(path, robot=ROBOT, **settings):
    sources = parse_sources({"path": path, "rate": 30} | settings)
    (clips,), _ = load_sources(sources, None, robot.model, robot.dt, robot)
    return clips[0]


WALK = read("skillstack/walk").qpos[0, :60]
XYZW = WALK[:, [0, 1, 2, 4, 5, 6, 3, *range(7, 30)]]
TIMES, BACKWARDS = np.arange(60) / 30, [*range(7), *range(29, 6, -1)]


def csv(values, names=None, delimiter=",", decimal="."):
    rows = [delimiter.join(f"{x:.7f}".replace(".", decimal) for x in row) for row in values]
    return "\n".join([delimiter.join(names)] * bool(names) + rows if names else rows)


def assert_same(qpos, expected):
    turns = (Rotation.from_quat(x[:, 3:7], scalar_first=True) for x in (qpos, expected))
    assert np.degrees((next(turns).inv() * next(turns)).magnitude()).max() < 0.1
    assert np.degrees(abs(qpos[:, 7:] - expected[:, 7:])).max() < 0.1
    np.testing.assert_allclose(qpos[:, :3], expected[:, :3], atol=0.02)


TABLES = {
    "w last": csv(XYZW),
    "w last by name": csv(XYZW, ["x", "y", "z", "qx", "qy", "qz", "qw", *JOINTS]),
    "joints in another order": csv(WALK[:, BACKWARDS], [NAMES[x] for x in BACKWARDS]),
    "the root last": csv(WALK[:, ::-1], NAMES[::-1]),
    "other spellings": csv(
        WALK[:, BACKWARDS],
        [*(f"root_pos_{x}" for x in "xyz"), *(f"root_rot_{x}" for x in "wxyz")]
        + [f"{x.upper()}_joint (rad)" for x in JOINTS[::-1]],
    ),
    "velocities too": csv(np.c_[WALK, WALK[:, 7:]], NAMES + [f"{x}_vel" for x in JOINTS]),
    "numbered joints": csv(WALK, NAMES[:7] + [f"dof_{n}" for n in range(23)]),
    "an index": csv(np.c_[np.arange(60), WALK], ["frame", *NAMES]),
    "an index with no name": csv(np.c_[np.arange(60), WALK]),
    "pandas' header": csv(WALK, list(map(str, range(30)))),
    "pandas' header and index": csv(np.c_[np.arange(60), WALK], ["", *map(str, range(30))]),
    "decimal commas": csv(WALK, NAMES, ";", ","),
    "NumPy's spaces": "# " + csv(WALK[:, BACKWARDS], [NAMES[x] for x in BACKWARDS], " "),
    "a title": "A walk, take 2\nfps,30\n\n" + csv(WALK, NAMES),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_gives_the_clean_clip(name, tmp_path):
    assert_same(read(saved(tmp_path, TABLES[name], "walk.csv")).qpos[0], WALK)


@pytest.mark.parametrize(("name", "unit"), [("time", 1), ("time (ms)", 1000)])
def test_a_time_column_gives_the_rate(name, unit, tmp_path):
    table = csv(np.c_[unit * (5 + TIMES / 2), WALK], [name, *NAMES])
    assert_same(read(saved(tmp_path, table, "walk.csv"), rate=None).qpos[0], WALK[::2])


def as_beyondmimic(order):
    places = np.stack([ROBOT.anatomy.place(x).xpos[1:].copy() for x in WALK])
    turns = np.stack([ROBOT.anatomy.place(x).xquat[1:].copy() for x in WALK])
    return {"joint_pos": WALK[:, 7:][:, order], "body_pos_w": places, "body_quat_w": turns}


def breadth_first():
    parents = [ROBOT.model.dof_parentid[6 + n] - 6 for n in range(23)]
    order = [n for n in range(23) if parents[n] < 0]
    for joint in order:
        order += [n for n in range(23) if parents[n] == joint]
    return order


ARRAYS = {
    "joint_names": {"qpos": WALK[:, BACKWARDS], "joint_names": ["root", *JOINTS[::-1]]},
    "GMR's": {"root_pos": XYZW[:, :3], "root_rot": XYZW[:, 3:7], "dof_pos": XYZW[:, 7:]},
    "BeyondMimic's, from MuJoCo": as_beyondmimic(list(range(23))),
    "BeyondMimic's, from Isaac Lab": as_beyondmimic(breadth_first()),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_an_npz_gives_the_clean_clip(name, tmp_path):
    np.savez(tmp_path / "walk.npz", **ARRAYS[name], fps=[30])
    assert_same(read(tmp_path / "walk.npz").qpos[0], WALK)


def test_the_qpos_of_a_file_with_more_than_the_robot_in_it(tmp_path):
    ball = '<worldbody><body pos="0 0 9"><freejoint/><geom type="sphere" size=".1"/></body>'
    scene = written(tmp_path, "<worldbody>", ball, text=BUNDLED["skillstack/humanoid"].read_text())
    np.savez(tmp_path / "walk.npz", qpos=np.c_[np.tile([0, 0, 9, 1, 0, 0, 0], (60, 1)), WALK])
    assert_same(read(tmp_path / "walk.npz", load_humanoid(scene, {})).qpos[0], WALK)


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (csv(XYZW), {"quaternion": "wxyz"}, "said to be wxyz.*They are xyzw"),
        (csv(XYZW, NAMES), {}, "said to be wxyz.*They are xyzw"),
        (csv(WALK[:, [0, 2, 1, *range(3, 30)]]), {}, "height is in y"),
        (csv(np.c_[WALK[:, :3] / 0.3048, WALK[:, 3:]]), {}, "looks like feet"),
        (csv(np.c_[WALK[:, :7], np.degrees(WALK[:, 7:])]), {}, "look like degrees"),
        (csv(WALK, [x.replace("left_knee", "genou") for x in NAMES]), {}, "lacks left_knee"),
        (csv(WALK, NAMES[:7] + [x[::-1] for x in JOINTS]), {}, "names none of this robot's"),
        (csv(WALK[:, [*range(30), 9]], [*NAMES, NAMES[9]]), {}, "2 columns for the joint"),
    ],
    ids=lambda each: str(each)[-20:],
)
def test_what_cannot_be_read_gets_its_real_cause(text, settings, message, tmp_path):
    with pytest.raises(SkillstackError, match=message):
        read(saved(tmp_path, text, "walk.csv"), **settings)


def test_a_pickle_is_never_opened(tmp_path, monkeypatch):
    (path := tmp_path / "walk.pkl").write_bytes(pickle.dumps({"fps": 30}))
    monkeypatch.delattr(pickle, "load"), monkeypatch.delattr(pickle, "loads")
    for named in (path, tmp_path):
        with pytest.raises(SkillstackError, match=r"pickle runs code.*np\.savez"):
            read(named)


@pytest.mark.parametrize("rate", [30, 120])
def test_the_leap_between_two_takes_is_left_out(rate, tmp_path):
    moments = np.linspace(0, 59, 59 * rate // 30 + 1)
    take = np.stack([np.interp(moments, range(60), x) for x in WALK.T], axis=1)
    np.savez(path := tmp_path / "takes.npz", qpos=np.vstack([take, take]), fps=rate)
    clips = tracked_clips(str(path), None, ROBOT).qpos
    assert len(clips) == 2 and min(map(len, clips)) >= 57
    assert max(abs(np.diff(x[:, :2], axis=0)).max() for x in clips) < 2 * ROBOT.dt


def test_tracking_leaves_out_the_frames_that_motion_names(tmp_path):
    lean = Rotation.from_euler("y", 70 * np.sin(np.pi * TIMES[:, None] / 2) ** 8, degrees=True)
    turns = (lean * Rotation.from_quat(WALK[:, 3:7], scalar_first=True)).as_quat(scalar_first=True)
    np.savez(path := tmp_path / "bow.npz", qpos=np.c_[WALK[:, :3], turns, WALK[:, 7:]], fps=30)
    clip = read(path)
    screening = screen_for_humanoid(clip.qpos[0], clip.glitches, ROBOT)
    assert "counts the pose as a fall" in screening.warnings[0] and len(screening.pieces) == 2
    kept = tracked_clips(str(path), None, ROBOT).qpos
    assert list(map(len, kept)) == [each.stop - each.start for each in screening.pieces]


def test_a_files_own_rate_counts_before_its_folders(tmp_path):
    np.savez(tmp_path / "walk.npz", qpos=WALK, fps=60)
    assert len(read(tmp_path, rate=30).qpos[0]) == 30


@pytest.mark.parametrize("format_version", [2, 3])
def test_a_runs_clips_keep_their_speed_at_another_rate_and_stand_beside_others(
    format_version, tmp_path
):
    run = shutil.copytree(ROOT / "tests/stored/format_2/humanoid_track", tmp_path / "run")
    kept = tracked_clips(str(run), None, ROBOT)
    if format_version == 3:
        (run / "kept_motions.npz").write_bytes(kept.packed(ROBOT))
        (run / "robot.mjz").unlink()
    faster = tracked_clips(str(run), None, load_humanoid("skillstack/humanoid", {"rate": 60}))
    assert_same(faster.qpos[0][::2], kept.qpos[0])
    both = tracked_clips([str(run / "kept_motions.npz"), "skillstack/run"], None, ROBOT)
    assert len(both.qpos) == 2 * len(kept.qpos)


def smpl():
    poses = np.zeros((20, 24, 3))
    poses[:, 0, 0], poses[:, 4, 0] = np.pi / 2, np.linspace(0, 1, 20)
    return poses, Rotation.from_rotvec(poses.reshape(-1, 3))


POSES, TURNS = smpl()
PERSON = {"trans": np.tile([0, 0, 0.9], (20, 1)), "fps": 30}


@pytest.mark.parametrize(
    "arrays",
    [
        {"poses": TURNS.as_matrix().reshape(20, 24, 3, 3)},
        {"poses": TURNS.as_matrix().reshape(20, -1)},
        {"poses": TURNS.as_quat().reshape(20, 24, 4)},
        {"poses": TURNS.as_quat(scalar_first=True).reshape(20, -1)},
        {"root_orient": POSES[:, 0], "pose_body": POSES[:, 1:22].reshape(20, -1)},
    ],
)
def test_smpl_in_any_form_gives_one_clip(arrays, tmp_path):
    np.savez(tmp_path / "a.npz", poses=POSES.reshape(20, -1), **PERSON)
    np.savez(tmp_path / "b.npz", **arrays, **PERSON)
    assert_same(*(read(tmp_path / name).qpos[0] for name in ("a.npz", "b.npz")))


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"poses": np.degrees(POSES)}, "looks like degrees"),
        ({"poses": TURNS.as_matrix()[:, :2].reshape(20, -1)}, "6-D"),
        ({"poses": POSES, "trans": np.arange(60.0).reshape(20, 3)}, "must be in metres"),
    ],
)
def test_smpl_in_other_units_is_refused(arrays, message, tmp_path):
    np.savez(tmp_path / "a.npz", **PERSON | arrays)
    with pytest.raises(SkillstackError, match=message):
        read(tmp_path / "a.npz")


def test_a_damaged_cache_is_made_anew(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    first = read(path := saved(tmp_path, bvh(arms=True, seconds=1)), rate=None).qpos
    (cached,) = tmp_path.glob("cache/*/motions/*")
    content = cached.read_bytes()
    cached.write_bytes(content[:1024] + bytes(4096) + content[5120:])
    np.testing.assert_array_equal(read(path, rate=None).qpos, first)


@pytest.mark.parametrize("body", [[], ["--robot", "skillstack/humanoid"]])
def test_a_bundled_clip_can_be_previewed(body, tmp_path, capsys):
    main(["motion", "skillstack/run", *body, "--out", str(tmp_path)])
    assert "speed           2." in capsys.readouterr().out and (tmp_path / "run.png").exists()


INPUTS = CAPTURES.parent / "inputs/motions"
REFUSED = {"adeg.npz": "degrees", "yup.csv": "z up"}


@pytest.mark.skipif(not INPUTS.is_dir(), reason="needs the captured clips and their variants")
def test_the_captured_variants_give_their_clean_clips():
    g1 = load_humanoid(CAPTURES.parent / "robots/g1/g1.xml", {})
    walk, person = (read(x, g1).qpos[0] for x in (CAPTURES / "g1_walk.csv", INPUTS / "amass.npz"))
    for path in INPUTS.iterdir():
        if path.name in REFUSED:
            with pytest.raises(SkillstackError, match=REFUSED[path.name]):
                read(path, g1)
            continue
        qpos, clean = read(path, g1).qpos[0], person if path.name.startswith("a") else walk
        assert_same(qpos[: len(clean)], clean[: len(qpos)])
