"""A legged robot's mirror image, and the learner that uses it."""

from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from torch.testing import assert_close

import skillstack as ss
from tests.parts import level, tiny_sac, trained
from tests.robots.files import written

ID = "skillstack/Robot-v0"
mirrored_sac = partial(ss.MirroredSAC, **tiny_sac.keywords)


def test_mirrored_actions_lead_to_mirrored_observations_and_the_same_reward(monkeypatch):
    one, other = (gymnasium.make(ID).unwrapped for _ in range(2))
    monkeypatch.setattr(type(one.task), "start_noise", 0)
    mirrors = one.metadata["mirror"]
    one.reset(seed=0), other.reset(seed=0)
    for action in np.random.default_rng(0).uniform(-0.6, 0.6, (5, 12)):
        seen, reward, *_ = one.step(action)
        reflected, same_reward, *_ = other.step(mirrors["action"] @ action)
        for name in seen:
            np.testing.assert_allclose(mirrors[name] @ seen[name], reflected[name], atol=0.01)
        assert reward == pytest.approx(same_reward, abs=0.01)
    assert abs(seen["body"] - reflected["body"]).max() > 1


def test_half_of_a_batch_is_mirrored_with_its_skill():
    environment = ss.make_environment(ID, 4)
    top = trained(environment, 16, only=level(mirrored_sac, command=ss.Sphere(2))).top
    batch, mirrors = top.replay.sample(6)[0], environment.metadata["mirror"]
    changed = top.learner.half_mirrored(batch)
    assert (changed[::2] == batch[::2]).all()
    before, after = batch[1], changed[1]
    assert_close(after["command"], before["command"] * torch.tensor([1, -1]))
    assert after["reward"] == before["reward"]
    np.testing.assert_allclose(after["action"], mirrors["action"] @ before["action"].numpy())
    for side in ("observation", "next_observation"):
        for name, values in before[side].items():
            np.testing.assert_allclose(after[side, name], mirrors[name] @ values.numpy())


class HalfOfTheTask(gymnasium.Env):
    """The best action equals the observation, which is only ever positive."""

    metadata = {"render_modes": [], "mirror": dict.fromkeys(["action", "body"], -np.eye(1))}  # noqa: RUF012
    observation_space = action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.seen = np.float32(self.np_random.uniform(0, 0.8, 1))
        return self.seen, {}

    def step(self, action):
        return self.seen, -abs(action - self.seen).item(), True, False, {}


def test_it_learns_the_half_of_a_task_that_it_has_only_seen_mirrored(monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("Half-v0", HalfOfTheTask)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    policy = ss.Policy(trained(ss.make_environment(spec.id, 16), 800, only=level(mirrored_sac)))
    for seen in (-0.6, -0.3, 0.3, 0.6):
        assert policy.act(np.float32([seen])).item() == pytest.approx(seen, abs=0.15)


def test_a_lopsided_robot_is_not_mirrored(tmp_path):
    first_thigh = r'\A(.*?<body name="\w*thigh" pos=")[^"]*'
    lopsided = written(tmp_path, first_thigh, r"\g<1>0.05 0.05 0")
    environment = ss.make_environment(ID, 4, kwargs={"robot": str(lopsided)})
    top = trained(environment, 16, only=level(mirrored_sac)).top
    batch = top.replay.sample(6)[0]
    assert environment.metadata["mirror"] is None
    assert (top.learner.half_mirrored(batch) == batch).all()


def test_discrete_skills_are_refused():
    with pytest.raises(ss.SkillstackError, match="Use SAC"):
        trained(ss.make_environment(ID, 2), 2, only=level(mirrored_sac, command=ss.Discrete(4)))
