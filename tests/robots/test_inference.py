"""What is inferred from a robot's file, and what overrides it."""

import mujoco
import numpy as np
import pytest

from skillstack import SkillstackError
from skillstack.sim.legged.robot import load_robot
from tests.clips import SHARED
from tests.robots.files import HOME, LYING, QUADRUPED, scene, with_keyframes, written

SHANKS = [f"{end}_{side}_shank" for end in ("front", "rear") for side in ("left", "right")]
NO_ACTUATORS = "<actuator>.*</actuator>", ""


@pytest.fixture(scope="module")
def bundled():
    return load_robot("skillstack/quadruped", {})


def test_straight_legs_are_bent_with_each_foot_under_its_hip(bundled):
    """Two links of 0.2 m reach 0.7 of their length when each leans by arccos(0.7)."""
    lean = np.arccos(0.7)
    assert bundled.settings.pose == pytest.approx([0, lean, -2 * lean] * 4, abs=0.01)
    assert bundled.stands and bundled.settings.feet == SHANKS
    assert 0.25 < bundled.standing[2] < 0.28 + 0.022


def test_a_knee_without_limits_bends_backwards(tmp_path):
    robot = load_robot(written(tmp_path, ' range="[^"]*"', ""), {})
    assert robot.stands and robot.settings.pose[2::3] == pytest.approx([-1.59] * 4, abs=0.02)


@pytest.mark.parametrize(
    ("keys", "knee"), [((LYING, HOME), -1.4), ((LYING.replace("down", "home"),), -1.59)]
)
def test_a_keyframe_is_taken_only_if_the_robot_stands_in_it(keys, knee, tmp_path):
    robot = load_robot(written(tmp_path, *with_keyframes(*keys)), {})
    assert robot.stands and robot.settings.pose[2] == pytest.approx(knee, abs=0.01)


@pytest.mark.parametrize(
    ("changes", "limit"),
    [
        (('<motor ctrlrange="-24 24"/>', '<motor ctrlrange="-1 1" gear="-20"/>'), 20),
        (('<motor ctrlrange="-24 24"/>', '<motor ctrlrange="-24 24" forcerange="-18 18"/>'), 18),
        (
            (
                "<motor ctrl[^>]*>",
                '<position kp="90" forcerange="-9 9" gear="2"/>',
                "<motor",
                "<position",
            ),
            18,
        ),
        ((*NO_ACTUATORS, "<joint axis=.0 1 0.", r'\g<0> actuatorfrcrange="-19 19"'), 19),
    ],
)
def test_every_kind_of_actuator_becomes_a_servo_within_its_limit(changes, limit, tmp_path):
    robot = load_robot(
        written(tmp_path, *changes), {"stiffness": 40, "damping": 2, "action_range": 0.6}
    )
    data, pose = mujoco.MjData(robot.model), np.array(robot.settings.pose)
    data.qpos[robot.angles], data.qvel[robot.dofs] = pose + 0.1, 1.0
    data.ctrl = [0.5, -1, 0] * 4
    mujoco.mj_forward(robot.model, data)
    assert data.qfrc_actuator[robot.dofs] == pytest.approx([40 * 0.2 - 2, -limit, -4 - 2] * 4)


def test_missing_limits_are_guessed_and_said_to_be(tmp_path):
    robot = load_robot(written(tmp_path, *NO_ACTUATORS), {})
    assert robot.stands and len(robot.settings.joints) == 12 and "guessed" in robot.notes[1]


def test_a_heavy_robot_sags_like_a_light_one(bundled, tmp_path):
    path = written(tmp_path, *NO_ACTUATORS, 'mass="4.9"', 'mass="44"')
    heavy = load_robot(path, {})
    assert heavy.stands and heavy.standing[2] == pytest.approx(bundled.standing[2], abs=0.025)
    assert min(heavy.settings.stiffness) > 3 * max(bundled.settings.stiffness)


def test_feet_that_touch_only_through_contact_pairs_are_found(tmp_path):
    text = QUADRUPED.replace('contype="1"', 'contype="0"')
    for index in range(4):
        text = text.replace('<geom class="foot"/>', f'<geom name="f{index}" class="foot"/>', 1)
    pairs = "".join(f'<pair geom1="floor" geom2="f{index}"/>' for index in range(4))
    floor = '<worldbody><geom name="floor" type="plane" size="0 0 1"/>'
    path = written(tmp_path, "<worldbody>", f"<contact>{pairs}</contact>{floor}", text=text)
    assert (robot := load_robot(path, {})).stands and robot.settings.feet == SHANKS


def test_a_robot_that_chatters_gets_a_shorter_time_step(bundled):
    stiff = load_robot(
        "skillstack/quadruped", {"stiffness": 6e3, "damping": 0, "torque_limit": 999}
    )
    assert stiff.settings.timestep < bundled.settings.timestep == 0.005


def test_overrides_take_effect_by_name_and_by_pattern(bundled):
    overrides = {"stiffness": {"knee": 50, "front_*_roll": 10}, "rate": 30, "feet": ["front*shank"]}
    robot = load_robot("skillstack/quadruped", overrides | {"pose": {"pitch": 0.85}})
    usual = pytest.approx(bundled.settings.stiffness[1], rel=0.1)
    assert robot.settings.stiffness[3:9] == [10, usual, 50, usual, usual, 50]
    assert robot.settings.pose[1::3] == [0.85] * 4 and robot.settings.feet == SHANKS[:2]
    assert robot.dt == pytest.approx(1 / 30) and robot.scene.substeps == 7


def test_an_archive_gives_the_same_robot_whatever_would_be_inferred_now(tmp_path, monkeypatch):
    robot = load_robot(scene(tmp_path / "own"), {"damping": 1.5})
    (path := tmp_path / "kept.mjz").write_bytes(robot.packed())
    (tmp_path / "own").rename(tmp_path / "gone")
    monkeypatch.setattr("skillstack.sim.legged.poses.CROUCH", 0.9)
    monkeypatch.setattr("skillstack.sim.legged.servos.FULL_TORQUE_ERROR", 5)
    assert load_robot(path, {}).settings == robot.settings
    assert load_robot(path, {"damping": {"knee": 1}}).settings.damping[:3] == [1.5, 1.5, 1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (("<freejoint/>", ""), "no free joint"),
        (("</worldbody>", ""), "valid XML"),
        (("<default>", '<asset><mesh file="gone.stl"/></asset><default>'), "gone.stl"),
        (("<default>", '<include file="gone.xml"/><default>'), "gone.xml"),
        (('contype="1"', 'contype="0"'), "touch the floor"),
        ((*NO_ACTUATORS, "<joint name[^>]*>", ""), "no hinge"),
        (
            (
                "<freejoint/>",
                '<freejoint/><site name="s"/>',
                "<actuator>",
                '<actuator><motor site="s"/>',
            ),
            "no servo",
        ),
    ],
)
def test_a_file_that_cannot_work_gets_one_message(changes, message, tmp_path, capfd):
    with pytest.raises(SkillstackError, match=f"robot.xml: .*{message}"):
        load_robot(written(tmp_path, *changes), {})
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"stifness": 3}, "Did you mean 'stiffness'"),
        ({"stiffness": -1}, "greater than 0"),
        ({"damping": [1, 2]}, "2 values, for 12 joints"),
        ({"torque_limit": {"elbow": 3}}, "matches none of front_left_roll"),
        ({"pose": "home"}, "no keyframe"),
        ({"feet": "shank"}, "must be a list"),
        ({"timestep": 1e-9}, "must be greater than or equal"),
    ],
)
def test_a_bad_override_is_refused(overrides, message):
    with pytest.raises(SkillstackError, match=message):
        load_robot("skillstack/quadruped", overrides)


@pytest.mark.skipif(not (SHARED / "robots").exists(), reason="the Unitree files are not here")
@pytest.mark.parametrize(
    ("file", "joints", "feet", "stands"),
    [("go1/scene.xml", 12, 4, True), ("go2/go2.xml", 12, 4, True), ("g1/g1.xml", 29, 2, True)],
)
def test_real_robots(file, joints, feet, stands):
    robot = load_robot(SHARED / "robots" / file, {})
    found = len(robot.settings.joints), len(robot.settings.feet), robot.stands
    assert found == (joints, feet, stands)
