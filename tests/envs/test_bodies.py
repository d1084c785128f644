import gymnasium
import mujoco
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from skillstack.envs.tasks.floor import Floor


@pytest.mark.filterwarnings("ignore:.*infinity")
@pytest.mark.parametrize(
    "name", ["PointMass", "PointGoal", "Ant", "AntGoal", "Walker", "WalkerPacer", "Robot"]
)
def test_gymnasium_accepts_it(name):
    check_env(gymnasium.make(f"skillstack/{name}-v0").unwrapped, skip_render_check=True)


@pytest.mark.parametrize("name", ["Ant", "AntGoal", "Walker", "WalkerPacer"])
def test_a_batched_body_agrees_with_the_ordinary_one_across_resets(name):
    batched, ordinary = (
        gymnasium.make_vec(f"skillstack/{name}-v0", 3, mode, max_episode_steps=15)
        for mode in ("vector_entry_point", "sync")
    )
    np.testing.assert_equal(batched.reset(seed=4)[0], ordinary.reset(seed=4)[0])
    batched.action_space.seed(0)
    for _ in range(40):
        actions = batched.action_space.sample()
        np.testing.assert_equal(batched.step(actions)[:4], ordinary.step(actions)[:4])


def test_the_ordinary_ant_shows_its_simulator():
    env = gymnasium.make("skillstack/Ant-v0")
    observation, _ = env.reset(seed=0)
    assert observation["position"] == pytest.approx(env.unwrapped.data.qpos[:2])
    assert env.unwrapped.model.actuator_gear[:, 0].tolist() == [30] * 8


def test_goals_fill_the_ring_evenly():
    random = np.random.default_rng(0)
    offsets = np.array([Floor(5).draw_goal(np.ones(2), random) - 1 for _ in range(4000)])
    distances = np.linalg.norm(offsets, axis=1)
    assert 1 <= distances.min() < distances.max() <= 5
    assert (distances < 3).mean() == pytest.approx((9 - 1) / (25 - 1), abs=0.03)
    assert offsets.mean(0) == pytest.approx([0, 0], abs=0.15)


def test_the_reward_is_progress_and_success_is_within_half_a_metre():
    before, after = np.array([[3, 4.0], [0, 1]]), np.array([[0, 0.51], [0, 0.5]])
    reward, success = Floor(5).progress(before, after, goal=np.zeros(2))
    assert reward == pytest.approx([4.49, 0.5])
    assert success.tolist() == [False, True]


def test_strong_ants_end_their_episodes_when_they_flip_in_both_forms():
    batched, ordinary = (
        gymnasium.make_vec("skillstack/Ant-v0", 4, mode, gear=150, terminate_on_flip=True)
        for mode in ("vector_entry_point", "sync")
    )
    batched.reset(seed=0), ordinary.reset(seed=0), batched.action_space.seed(0)
    flips = 0
    for _ in range(150):
        actions = batched.action_space.sample()
        outcome = ordinary.step(actions)[:4]
        np.testing.assert_equal(batched.step(actions)[:4], outcome)
        for env, terminated in zip(ordinary.envs, outcome[2], strict=True):
            mujoco.mj_kinematics(env.unwrapped.model, env.unwrapped.data)
            assert terminated == (env.unwrapped.data.body("torso").xmat[8] < 0.5)
            flips += terminated
    assert flips > 0


def test_the_walker_has_walker2ds_joints_and_servos_at_30_hz():
    walker, original = (
        gymnasium.make(id).unwrapped for id in ("skillstack/Walker-v0", "Walker2d-v5")
    )
    names = [[env.model.joint(index).name for index in range(9)] for env in (walker, original)]
    assert names[0] == names[1]
    walker.model.opt.gravity = 0
    walker.reset(seed=0)
    walker.data.qpos[1] = 3  # clear of the floor
    for _ in range(90):
        walker.step(np.array([0.5, -0.5, 0.5, 0, 0, 0]))
    assert walker.data.time == pytest.approx(3)
    assert walker.data.qpos[3:] == pytest.approx([0.6, -1.2, 0.4, 0.1, -0.5, 0], abs=0.01)
