"""What a file states of its motors and its solver is kept, and the rest is inferred and said."""

# ruff: noqa: E501  (lines of XML)

import gymnasium
import mujoco
import numpy as np
import pytest

from skillstack import SkillstackError
from skillstack.sim.legged.robot import load_robot
from skillstack.sim.legged.symmetry import mirrors_of
from tests.command_line import refusal, train
from tests.robots.files import HOME, with_keyframes, written

MOTOR = '<motor ctrlrange="-24 24"/>'


def with_actuators(folder, each, *changes):
    """each: the actuators of a joint, whose name stands in them as {0}."""
    names = load_robot("skillstack/quadruped", {}).settings.joints
    section = f"<actuator>{''.join(each.format(name) for name in names)}</actuator>"
    return written(folder, MOTOR, "", "<actuator>.*</actuator>", section, *changes)


def made(path, env="Robot", **kwargs):
    env = gymnasium.make(f"skillstack/{env}-v0", robot=str(path), **kwargs).unwrapped
    return env, env.reset(seed=0)[0]


@pytest.mark.parametrize(
    "actuator, option",
    [
        ('<position joint="{0}" kp="40" kv="1" forcerange="-20 20" timeconst=".05"/>', ""),
        (
            '<position joint="{0}" kp="60" dampratio="1" armature=".02" damping=".5"/>',
            'cone="elliptic"',
        ),
        ('<position joint="{0}" kp="50" kv="1" forcerange="-4 20"/>', 'timestep=".004"'),
        ('<general jointinparent="{0}" gainprm="45" biastype="affine" biasprm="0 -45 -2"/>', ""),
    ],
)
def test_it_moves_as_plain_mujoco_moves_its_file(actuator, option, tmp_path):
    floor = f'<option {option}/><worldbody><geom type="plane" size="0 0 1" conaffinity="1"/>'
    path = with_actuators(tmp_path, actuator, "<worldbody>", floor, *with_keyframes(HOME))
    env, _ = made(path)
    settings, plain = env.task.body.robot.settings, mujoco.MjModel.from_xml_path(str(path))
    data = mujoco.MjData(plain)
    data.qpos, data.act = env.data.qpos, settings.pose[: plain.na]
    for step in range(1, 26):
        action = 0.4 * np.sin(step / 3 + np.arange(12))
        env.step(action)
        data.ctrl = settings.pose + settings.action_range * action
        mujoco.mj_step(plain, data, round(env.dt / plain.opt.timestep))
        assert env.data.qpos == pytest.approx(data.qpos, abs=0.03)


@pytest.mark.parametrize(
    "actuators, least, most",
    [
        ('<motor joint="{0}" ctrlrange="-10 10"/><motor joint="{0}" ctrlrange="-14 14"/>', -24, 24),
        (
            '<motor joint="{0}" ctrlrange="-20 20"/><motor joint="{0}" ctrlrange="-5 5" group="2"/>',
            -20,
            20,
        ),
        ('<motor joint="{0}" ctrlrange="-8 24"/>', -8, 24),
        ('<motor joint="{0}" ctrlrange="-12 4" gear="-2"/>', -8, 24),
        ('<intvelocity joint="{0}" kp="40" actrange="-3 3" forcerange="-22 22"/>', -22, 22),
    ],
)
def test_a_joints_torque_limits_are_the_sum_of_its_actuators(actuators, least, most, tmp_path):
    disabled = "<worldbody>", '<option actuatorgroupdisable="2"/><worldbody>'
    robot = load_robot(with_actuators(tmp_path, actuators, *disabled), {"stiffness": 500})
    data = mujoco.MjData(robot.model)
    data.qpos[robot.angles], data.ctrl = robot.settings.pose, [-1, 1] * 6
    mujoco.mj_forward(robot.model, data)
    assert data.qfrc_actuator[robot.dofs] == pytest.approx([least, most] * 6)


def test_a_target_stays_in_the_servos_range_and_gears_count_twice(tmp_path):
    servo = '<position joint="{0}" kp="10" kv=".5" gear="2" ctrlrange="-3 2"/>'
    robot = load_robot(with_actuators(tmp_path, servo, *with_keyframes(HOME)), {})
    assert (robot.settings.stiffness, robot.settings.damping) == ([40] * 12, [2] * 12)
    assert robot.settings.min_target[2] == -1.5 and robot.settings.max_target[1] == 1
    assert robot.model.actuator_ctrlrange[2] == pytest.approx([-0.1 / 0.45, 1])


def test_springs_that_would_overpower_the_motors_are_taken_as_gains(tmp_path):
    robot = load_robot(written(tmp_path, 'damping="0.2"', 'damping="2" stiffness="80"'), {})
    assert robot.stands and not robot.model.jnt_stiffness.any() and "springs" in robot.notes[-2]
    assert (robot.settings.stiffness, robot.settings.damping) == ([80] * 12, [2] * 12)
    assert load_robot(
        written(tmp_path, 'damping="0.2"', 'stiffness="1"'), {}
    ).model.jnt_stiffness.any()


def wheeled(folder):
    wheel = r'<body pos="0 0 -0.2"><joint name="wheel_N" damping="0"/><geom type="cylinder" size=".06 .015" zaxis="0 1 0" mass=".4"/></body>'
    text = written(folder).read_text()
    for index in range(4):
        text = text.replace('<geom class="foot"/>', wheel.replace("_N", f"_{index}"), 1)
    motors = "".join(f'<motor joint="wheel_{index}" ctrlrange="-5 5"/>' for index in range(4))
    return written(folder, "</actuator>", f"{motors}</actuator>", text=text)


def test_wheels_roll_at_the_speed_of_their_action(tmp_path):
    env, _ = made(wheeled(tmp_path))
    robot = env.task.body.robot
    assert len(robot.settings.wheels) == 4 and mirrors_of(robot) is not None
    for step in range(100):
        seen, _, fallen, *_ = env.step(np.r_[np.zeros(12), [min(step / 100, 0.5)] * 4])
    assert not fallen and not seen["body"][12:16].any()
    assert seen["velocity"][0] == pytest.approx(
        0.5 * 0.06 * robot.settings.action_range[-1], rel=0.25
    )


def test_a_target_moves_no_faster_than_the_speed_limit():
    env, _ = made("skillstack/quadruped", speed_limit=2.25)
    assert [env.step(np.ones(12))[0]["body"][-1] for _ in range(6)] == pytest.approx(
        [0.2, 0.4, 0.6, 0.8, 1, 1]
    )


@pytest.mark.parametrize(
    "option",
    [
        '<option iterations="1" ls_iterations="5"><flag eulerdamp="disable"/></option>',
        '<option><flag sleep="enable"/></option>',
    ],
)
def test_it_stands_still_whatever_the_solvers_options(option, tmp_path):
    path = written(
        tmp_path,
        "<worldbody>",
        f"{option}<worldbody>",
        'damping="0.2"',
        'damping=".5" frictionloss="1"',
    )
    envs = gymnasium.make_vec("skillstack/Robot-v0", 1, robot=str(path))
    envs.reset(seed=0)
    speeds = [abs(envs.step(np.zeros((1, 12)))[0]["body"][0, 12:24]).max() for _ in range(75)]
    assert max(speeds[40:]) < 0.1


def test_a_foot_within_a_gap_does_not_touch(tmp_path):
    env, _ = made(written(tmp_path, 'conaffinity="0"', 'conaffinity="0" gap=".2"'))
    env.set_state(env.data.qpos + 0.1 * np.eye(19)[2], env.data.qvel)
    assert not env.step(np.zeros(12))[0]["ground"][2:].any()


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("yaw", [180, 90])
def test_forwards_is_where_its_nose_points(yaw, named, tmp_path):
    turned = 'pos="0 0 0.45"', f'pos="0 0 0.45" euler="0 0 {np.radians(yaw)}"'
    nameless = () if named else ("front", "a", "rear", "b", "left", "c", "right", "d")
    env, seen = made(written(tmp_path, *turned, *nameless))
    assert seen["heading"] == pytest.approx(
        [np.cos(np.radians(yaw)), np.sin(np.radians(yaw))], abs=1e-3
    )
    head = env.data.geom("head").xpos[:2]
    assert head / np.linalg.norm(head) == pytest.approx(seen["heading"], abs=0.01)
    assert env.metadata["mirror"] is not None


@pytest.mark.parametrize("nameless", [(), ("front", "a", "rear", "b", "left", "c", "right", "d")])
def test_a_robot_built_along_y_faces_along_y(nameless, tmp_path):
    path = written(
        tmp_path,
        "<freejoint/>(.*)</body>(\\s*</worldbody>)",
        r'<freejoint/><frame euler="0 0 1.5707963">\1</frame></body>\2',
        *nameless,
    )
    env, seen = made(path)
    assert seen["heading"] == pytest.approx([0, 1], abs=1e-3) and env.metadata["mirror"] is not None
    assert made(path, forwards="-y")[1]["heading"] == pytest.approx([0, -1], abs=1e-3)
    with pytest.raises(SkillstackError, match="level axis"):
        load_robot(path, {"forwards": "z"})


def test_a_folded_keyframe_is_not_standing(tmp_path):
    robot = load_robot(
        written(tmp_path, *with_keyframes(HOME.replace("0.7 -1.4", "1.35 -2.7"))), {}
    )
    assert robot.stands and robot.standing[2] > 0.25 and "since in the keyframe" in robot.notes[0]


def test_sprawled_legs_that_are_drawn_straight_get_a_pose(tmp_path):
    leg = """<body pos="{} {} 0" euler="0 0 {}"><joint axis="0 0 1" range="-40 40"/><geom fromto="0 0 0 .04 0 0"/>
      <body pos=".04 0 0"><joint range="-90 90"/><geom fromto="0 0 0 .07 0 0"/>
      <body pos=".07 0 0"><joint range="-140 140"/><geom fromto="0 0 0 .11 0 0"/></body></body></body>"""
    legs = "".join(
        leg.format(x, 0.05 * side, side * (90 - 400 * x))
        for x in (-0.1, 0, 0.1)
        for side in (-1, 1)
    )
    text = f"""<mujoco><default><joint axis="0 1 0" armature=".002"/><geom type="capsule" size=".008" conaffinity="0"/></default>
      <worldbody><body><freejoint/><geom type="box" size=".1 .05 .015"/>{legs}</body></worldbody></mujoco>"""
    robot = load_robot(written(tmp_path, text=text), {})
    assert robot.stands and len(robot.settings.feet) == 6 and robot.settings.forwards == "x"
    assert 0 < robot.settings.fall_height < robot.standing[2] and robot.standing[2] > 0.06


def test_train_refuses_weak_motors_with_a_remedy_that_works_and_says_what_it_inferred(
    tmp_path, capsys
):
    path = written(tmp_path, "-24 24", "-1 1")
    settings = "experiment=robot_walk", f"robot={path}", "steps=0"
    message = refusal("train", *settings, f"run_dir={tmp_path / 'run'}")
    remedy = message.partition("about ")[2].partition(". ")[0]
    train(tmp_path / "run", *settings, f"+env.kwargs.{remedy}")
    said = capsys.readouterr().err
    assert "cannot stand" in message and "front_left_knee" in said and "Forwards is" in said
