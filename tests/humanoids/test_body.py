"""What is inferred from a humanoid's shape, and what its environments observe."""

import re

import gymnasium
import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from skillstack import SkillstackError
from skillstack.motion.planar.retargeting import velocities
from skillstack.sim.files.robot_files import BUNDLED
from skillstack.sim.humanoid.humanoid import load_humanoid
from skillstack.sim.legged.symmetry import mirrored
from tests.clips import SHARED
from tests.robots.files import written

HUMANOID = BUNDLED["skillstack/humanoid"].read_text()
G1 = SHARED / "robots/g1/g1.xml"


def roles(robot):
    return [robot.limbs.roles[each] for each in robot.anatomy.joints]


def test_joints_get_their_roles_from_the_shape_alone(tmp_path):
    numbers = iter(range(1000))
    nameless = re.sub(r'name="\w+"', lambda _: f'name="part{next(numbers)}"', HUMANOID)
    robot = load_humanoid(written(tmp_path, text=nameless), {})
    leg, arm = ["hip"] * 3 + ["knee"] + ["ankle"] * 2, ["shoulder"] * 3 + ["elbow"]
    assert roles(robot) == 2 * leg + ["waist"] * 3 + 2 * arm
    assert robot.limbs.leg_length == pytest.approx(0.84)


@pytest.mark.skipif(not G1.exists(), reason="needs the Unitree G1's files")
def test_the_g1s_joints_are_what_their_names_say_and_within_their_real_torques():
    robot = load_humanoid(G1, {})
    real = {"hip": 88, "knee": 139, "ankle": 50, "waist": 50, "wrist": 5}
    settings = robot.settings
    for name, role, limit in zip(settings.joints, roles(robot), settings.torque_limit, strict=True):
        assert role in name and limit <= real.get(role, 25), name


def test_a_quadruped_is_refused():
    with pytest.raises(SkillstackError, match="on two feet"):
        gymnasium.make("skillstack/Humanoid-v0", robot="skillstack/quadruped")


def test_a_lopsided_robot_has_no_mirror(tmp_path):
    short_arm = 'name="left_forearm" pos="0 0 -0.28"', 'name="left_forearm" pos="0 0 -0.2"'
    robot = written(tmp_path, *short_arm, text=HUMANOID)
    assert gymnasium.make("skillstack/Humanoid-v0", robot=robot).metadata["mirror"] is None


@pytest.fixture(scope="module")
def env():
    return gymnasium.make("skillstack/Humanoid-v0").unwrapped


def observed(env, frames):
    """At the first of two frames."""
    env.reset(seed=0)
    env.set_state(frames[0], velocities(env.model, frames, env.dt)[0])
    return env._get_obs()


def random_frames(env):
    random = np.random.default_rng(0)
    frames = env.task.body.robot.standing + random.normal(0, 0.1, (2, env.model.nq))
    frames[:, 3:7] /= np.linalg.norm(frames[:, 3:7], axis=1, keepdims=True)
    return frames


def test_a_turn_about_the_vertical_changes_only_the_heading_and_the_position(env):
    frames, turn = random_frames(env), Rotation.from_euler("z", 2.0)
    orientations = turn * Rotation.from_quat(frames[:, 3:7], scalar_first=True)
    turned = np.c_[
        turn.apply(frames[:, :3]), orientations.as_quat(scalar_first=True), frames[:, 7:]
    ]
    before, after = observed(env, frames), observed(env, turned)
    for name, values in before.items():
        expected = turn.apply([*values, 0])[:2] if name in ("heading", "position") else values
        np.testing.assert_allclose(after[name], expected, atol=1e-4, err_msg=name)


def test_the_mirror_of_an_observation_is_the_observation_of_the_mirrored_motion(env):
    frames, mirrors = random_frames(env), env.metadata["mirror"]
    before, after = (
        observed(env, frames),
        observed(env, mirrored(env.task.body.robot.anatomy, frames)),
    )
    for name, values in before.items():
        expected = mirrors.get(name, np.eye(len(values))) @ values
        np.testing.assert_allclose(after[name], expected, atol=1e-4, err_msg=name)


def test_an_episode_ends_with_a_fall(env):
    assert env.task.time_limit * env.dt == pytest.approx(10)
    env.reset(seed=0)
    ends = [env.step(np.ones(23, dtype=np.float32))[2] for _ in range(90)]
    assert not ends[0] and any(ends)


def test_tracking_starts_on_the_clip_and_stays_near_it_for_a_while_with_no_action():
    env = gymnasium.make("skillstack/HumanoidTrack-v0")
    for seed in range(3):
        observation, _ = env.reset(seed=seed)
        np.testing.assert_allclose(observation["errors"], 0, atol=1e-6)
        for _ in range(8):
            observation, *_ = env.step(np.zeros(23, dtype=np.float32))
        assert 0.1 < np.degrees(observation["errors"][0] ** 0.5) < 8


@pytest.mark.parametrize("name", ["Humanoid", "HumanoidTrack"])
def test_the_batched_form_agrees_with_the_single_one(name):
    single = gymnasium.make(f"skillstack/{name}-v0")
    batch = gymnasium.make_vec(f"skillstack/{name}-v0", 1)
    single.reset(seed=3), batch.reset(seed=3)
    for action in (0.2 * torch.randn(5, 23)).numpy():
        own, batched = single.step(action)[0], batch.step(action[None])[0]
    for group, values in own.items():
        np.testing.assert_allclose(batched[group][0], values, atol=1e-3, err_msg=group)
