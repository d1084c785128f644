"""`skillstack/Robot-v0`, and skills in its body's frame."""

from functools import partial
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

import skillstack as ss
from skillstack.core.rotations import rotated
from skillstack.levels.interface import Interface
from tests.robots.files import written

ID, STILL = "skillstack/Robot-v0", np.zeros(12)
NOMINAL = {"mass": 1, "gains": 1, "friction": 1, "delay": 0, "push": 0}


def started(**settings):
    env = gymnasium.make(ID, **settings).unwrapped
    env.reset(seed=0)
    return env


def standing(**settings):
    env = started(**settings)
    for _ in range(45):
        env.step(STILL)
    return env


def costs(env, action=STILL):
    before = env.simulator.state.copy()
    env.step(action)
    state = env.simulator.state
    return {
        x: float(y) for x, y in env.task.costs(before, state, env.task.body.trunk(state)).items()
    }


def test_rotations_agree_with_scipy():
    turns, vectors = Rotation.random(5, rng=0), torch.randn(5, 3).double()
    quaternions = torch.tensor(turns.as_quat(scalar_first=True))
    for inverse in (False, True):
        expected = turns.apply(vectors.numpy(), inverse)
        np.testing.assert_allclose(rotated(vectors, quaternions, inverse), expected)


@pytest.mark.parametrize("randomize", [False, True])
def test_the_batch_agrees_with_single_robots_across_resets_and_pushes(randomize):
    batched, ordinary = (
        gymnasium.make_vec(ID, 2, mode, seconds=2.2, randomize=randomize)
        for mode in ("vector_entry_point", "sync")
    )
    np.testing.assert_equal(batched.reset(seed=4)[0], ordinary.reset(seed=4)[0])
    batched.action_space.seed(0)
    ends = []
    for step in range(1, 70):
        actions = 0.2 * batched.action_space.sample()
        (seen, *own), (expected, *theirs) = batched.step(actions)[:4], ordinary.step(actions)[:4]
        np.testing.assert_equal(seen, expected)
        np.testing.assert_allclose(own, theirs, atol=1e-9)
        ends += [step] * bool(own[2].any())
    assert ends == [55]


def test_what_is_on_board_does_not_depend_on_where_the_robot_is_or_how_fast_it_goes():
    env = standing()
    before, qpos, qvel = env._get_obs(), env.data.qpos.copy(), env.data.qvel.copy()
    quarter = Rotation.from_euler("z", 90, degrees=True)
    trunk = quarter * Rotation.from_quat(qpos[3:7], scalar_first=True)
    qpos[:2], qpos[3:7], qvel[:2] = [3, 4], trunk.as_quat(scalar_first=True), [0, 2]
    env.set_state(qpos, qvel)
    after = env._get_obs()
    np.testing.assert_allclose(after["body"], before["body"], atol=1e-6)
    np.testing.assert_allclose([after["heading"], after["velocity"]], [[0, 1], [2, 0]], atol=0.1)


def test_standing_costs_little_but_for_not_stepping_and_lasts_ten_seconds_at_any_rate():
    env = started(rate=10, costs={"stance": 0})
    steps = [env.step(STILL)[1:4] for _ in range(100)]
    assert [each[1:] for each in steps] == [(False, False)] * 99 + [(False, True)]
    assert 9.8 < steps[-1][0] < 10


def test_lifting_a_foot_costs_balance_and_putting_it_down_is_a_touchdown():
    env, lift = standing(), np.r_[0, 0.5, -1, np.zeros(9)]
    assert costs(env)["imbalance"] < 0.01 and costs(env)["stance"] == 1
    steps = env.task.costs.time / env.dt
    first = costs(env, lift)
    assert first["action_rate"] == pytest.approx(steps**2 * 1.25 / 12)
    assert first["stance"] == 0.5
    assert first["imbalance"] == pytest.approx(1 / 9, abs=0.01) and first["touchdowns"] == 0
    assert max(costs(env)["touchdowns"] for _ in range(8)) == pytest.approx(steps / 4)


def test_a_robot_with_no_strength_lands_on_its_knees_and_falls():
    env = standing()
    env.model.actuator_forcerange[:] = 0
    assert costs(env)["knees"] == 0
    assert any(env.step(STILL)[2] for _ in range(25))
    assert max(costs(env)["knees"] for _ in range(10)) == 1


def test_randomisation_changes_mass_friction_and_gains_within_their_ranges():
    env, drawn = started(randomize=True), []
    nominal = env.task.scene.model
    for _ in range(40):
        env.reset()
        model = env.model
        mass, gain = model.body_subtreemass[0] / 11, model.actuator_gainprm[0, 0]
        drawn.append([mass, model.geom_friction[-1, 0], gain / nominal.actuator_gainprm[0, 0]])
    np.testing.assert_allclose(np.min(drawn, axis=0), [0.8, 0.5, 0.85], atol=0.06)
    np.testing.assert_allclose(np.max(drawn, axis=0), [1.2, 1.2, 1.15], atol=0.06)


@pytest.mark.parametrize(("delay", "first_substep"), [(0, 0), (0.02, 4)])
def test_an_action_reaches_its_servo_after_the_delay(delay, first_substep):
    env, torques = standing(randomize=NOMINAL | {"delay": delay}), []
    held, env.data.ctrl = env.data.actuator_force[0], np.ones(12)
    for _ in range(8):
        mujoco.mj_step(env.model, env.data)
        torques.append(env.data.actuator_force[0])
    assert np.argmax(np.array(torques) > held + 5) == first_substep


def test_a_push_comes_every_two_seconds():
    env, pushes = started(randomize=NOMINAL | {"push": 0.5}), {}
    for step in range(101):
        seconds, drawn = env.simulator.state.seconds, env._step.draws["randomization"]
        if size := float(env.task.randomization.push(env.dt, seconds, drawn).norm()):
            pushes[step] = size, np.linalg.norm(env.step(STILL)[0]["velocity"])
        else:
            env.step(STILL)
    assert list(pushes) == [50, 100]
    assert all(size == pytest.approx(0.5) and speed > 0.15 for size, speed in pushes.values())


def test_skills_in_the_bodys_frame_are_predicted_in_the_worlds():
    interface = Interface({"position": 2, "heading": 2}, ss.Box(1), command=ss.Sphere(2))
    dads = ss.DADS(interface, heading="heading", learning_rate=0.01)
    for _ in range(100):
        skill, heading = ss.Sphere(2).sample(128), ss.Sphere(2).sample(128)
        move = torch.view_as_real(torch.view_as_complex(skill) * torch.view_as_complex(heading))
        sides = {"observation": 0 * move, "next_observation": 0.1 * move}
        rows = {side: {"position": x, "heading": heading} for side, x in sides.items()}
        dads.fit(rows | {"command": skill, "env_reward": torch.zeros(128)})
    north = {"position": torch.ones(1, 2), "heading": torch.tensor([[0.0, 1]])}
    predict = partial(dads.skill_model.predict, north, decisions=10)
    ends = [predict(torch.tensor([each]))["position"][0].tolist() for each in ([1.0, 0], [0.0, 1])]
    np.testing.assert_allclose(ends, [[1, 2], [0, 1]], atol=0.15)


@pytest.mark.parametrize("noise", [0, 0.7])
def test_staying_up_pays_more_than_falling_however_clumsily(noise):
    env, random, rewards = gymnasium.make("skillstack/Robot-v0"), np.random.default_rng(0), []
    env.reset(seed=0)
    for action in (noise * random.standard_normal((40, 12))).clip(-1, 1):
        rewards.append(env.step(action)[1])
    assert min(rewards) >= 0 and np.mean(rewards) > (8 if noise == 0 else 2)


@pytest.mark.parametrize("setting", [{"costs": {"tilt": 1}}, {"survival_reward": 1}])
def test_what_a_goal_would_ignore_is_refused(setting):
    with pytest.raises(ss.SkillstackError, match="no effect beside goal_radius"):
        gymnasium.make("skillstack/Robot-v0", goal_radius=3, **setting)


@pytest.mark.parametrize(("absolute", "expected"), [(False, 0.3), (True, 0.5)])
def test_friction_is_a_factor_on_the_files(absolute, expected, tmp_path):
    robot = written(
        tmp_path,
        "<freejoint/>",
        '<freejoint/><geom name="x" type="sphere" size=".01" friction=".6"/>',
    )
    settings = {"robot": robot, "randomize": {"friction": 0.5}, "absolute_friction": absolute}
    env = gymnasium.make("skillstack/Robot-v0", **settings).unwrapped
    for seed in range(2):
        env.reset(seed=seed)
    assert env.model.geom("x").friction[0] == pytest.approx(expected)


def test_a_full_temporary_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(mujoco.MjSpec, "encode", lambda _, path, model: Path(path).write_text("PK"))
    with pytest.raises(ss.SkillstackError, match="temporary folder, which may be full"):
        gymnasium.make("skillstack/Robot-v0", robot=written(tmp_path))
