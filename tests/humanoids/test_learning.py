"""The humanoid's objectives and learners: by hand, and on a puck that learns in seconds."""

import math
from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from tensordict import TensorDict
from torch.testing import assert_close

import skillstack as ss
from tests.parts import level, tiny_ppo, trained

MIRRORS = dict.fromkeys(["action", "velocity", "heading"], np.diag([1.0, -1.0]))
symmetric_ppo = partial(tiny_ppo, symmetry=ss.Symmetry())


class Puck(gymnasium.Env):
    """Its action is its velocity. It faces along x, and its `errors` are from (0.5, 0)."""

    metadata = gymnasium.Env.metadata | {"mirror": MIRRORS}
    action_space = gymnasium.spaces.Box(-1, 1, (2,))
    observation_space = gymnasium.spaces.Dict(
        {
            name: gymnasium.spaces.Box(-np.inf, np.inf, (size,))
            for name, size in {"velocity": 2, "heading": 2, "posture": 1, "errors": 5}.items()
        }
    )

    def reset(self, *, seed=None, options=None):
        return self.step(np.zeros(2))[0], {}

    def step(self, action):
        errors = [0, 0, 0, np.square(action - [0.5, 0]).sum(), 0]
        groups = {"velocity": action, "heading": [1, 0], "posture": [0], "errors": errors}
        return {name: np.float32(each) for name, each in groups.items()}, 0.0, False, False, {}


gymnasium.register("tests/Puck-v0", Puck, max_episode_steps=8)


def puck_policy(objective, **settings):
    only = level(symmetric_ppo, objectives={"only": objective}, discount=0.1, **settings)
    policy = ss.Policy(trained(ss.make_environment("tests/Puck-v0", 16), 4096, only=only))
    return partial(policy.act, Puck().reset()[0])


def test_steer_teaches_the_commanded_velocity():
    act = puck_policy(ss.Steer, command=ss.Velocities(max_speed=1.0))
    for command in ([0.6, 0], [0, -0.6], [-0.4, 0.4]):
        assert np.linalg.norm(act(command) - command) < 0.3


def test_deepmimic_teaches_the_reference():
    np.testing.assert_allclose(puck_policy(ss.DeepMimic)(), [0.5, 0], atol=0.1)


def test_ase_teaches_opposite_skills_to_differ():
    ase = partial(
        ss.ASE, features=["velocity"], recent_rows=512, updates_per_step=0.02, learning_rate=3e-3
    )
    act = puck_policy(ase, command=ss.Sphere(2))
    for skill in np.eye(2):
        assert np.linalg.norm(act(skill) - act(-skill)) > 0.7


def after(command=None, **groups):
    seen = {name: torch.tensor([values]).float() for name, values in groups.items()}
    return TensorDict(
        {"next_observation": seen, "command": torch.tensor([command or []]).float()}, [1]
    )


def test_steers_reward_by_hand():
    groups = {"velocity": 2, "heading": 2, "posture": 1}
    steer = ss.Steer(ss.Interface(groups, ss.Box(2), command=ss.Velocities(max_speed=2.0)))
    # It faces along y and walks ahead at 1 m/s.
    walking = {"velocity": [1, 0], "heading": [0, 1], "posture": [0.2]}
    rewards = [steer.reward(after(each, **walking)).item() for each in ([0, 0.5], [0.5, 0], [0, 0])]
    expected = [1 + 1, math.exp(-2 / 0.25) + 0.25, math.exp(-1 / 0.25) + math.exp(-1)]
    assert rewards == pytest.approx([each / 2 for each in expected], abs=1e-6)


def test_deepmimics_reward_by_hand():
    objective = ss.DeepMimic(ss.Interface({"errors": 5}, ss.Box(2)), scale=2)
    reward = objective.reward(after(errors=[0.15**2, 0, 2 * 0.3**2, 0, 100]))
    assert reward.item() == pytest.approx(2 * (0.3 / math.e + 0.05 + 0.3 / math.e**2 + 0.3))


def test_a_compass_that_takes_places_commands_its_speed_towards_the_goal():
    velocities, goals = ss.Velocities(), ss.Goals([-10, -10], [10, 10])
    interface = ss.Interface({"position": 2}, velocities, command=goals)
    pursuit = ss.Compass(interface, goal=None, speed=0.5)
    goal, seen = goals.from_user(torch.tensor([[4.0, -3]])), {"position": torch.ones(1, 2)}
    action = pursuit.act(seen, goal, torch.zeros(1, 0), explore=False).action
    assert_close(velocities.place(action), torch.tensor([[0.3, -0.4]]))


def test_after_training_a_mirrored_humanoid_gets_the_mirrored_action():
    environment = ss.make_environment("skillstack/Humanoid-v0", 16)
    learner = partial(symmetric_ppo, observations=["body", "velocity", "turn", "heading"])
    style = level(learner, objectives={"steer": ss.Steer}, command=ss.Velocities())
    policy, mirrors = (
        ss.Policy(trained(environment, 512, style=style)),
        environment.metadata["mirror"],
    )
    space = gymnasium.make("skillstack/Humanoid-v0").observation_space
    space.seed(0)
    seen = space.sample()
    reflected = {name: np.float32(mirrors.get(name, np.eye(1)) @ x) for name, x in seen.items()}
    action = policy.act(seen, [0.5, 0.7])
    np.testing.assert_allclose(
        policy.act(reflected, [0.5, -0.7]), mirrors["action"] @ action, atol=1e-5
    )
    assert abs(mirrors["action"] @ action - action).max() > 0.01


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learner": symmetric_ppo}, "symmetry needs its `observation`"),
        ({"objectives": {"only": ss.DeepMimic}}, "needs the group `errors`"),
    ],
)
def test_a_part_in_the_wrong_place_is_refused(settings, message):
    with pytest.raises(ss.SkillstackError, match=message):
        trained(ss.make_environment("skillstack/PointMass-v0", 2), 2, only=level(**settings))
