"""A legged robot's mirror image, and the learners that use it."""

from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from torch.testing import assert_close

import skillstack as ss
from tests.parts import LEARNERS, level, skill_level, stored_rows, tiny_ppo, tiny_sac, trained
from tests.robots.files import written

ID = "skillstack/Robot-v0"
mirrored_sac = partial(tiny_sac, symmetry=ss.Symmetry())


def test_mirrored_actions_lead_to_mirrored_observations_and_the_same_reward(monkeypatch):
    one, other = (gymnasium.make(ID).unwrapped for _ in range(2))
    monkeypatch.setattr(type(one.task.body), "start_noise", 0)
    mirrors = one.metadata["mirror"]
    one.reset(seed=0), other.reset(seed=0)
    for action in np.random.default_rng(0).uniform(-0.6, 0.6, (5, 12)):
        seen, reward, *_ = one.step(action)
        reflected, same_reward, *_ = other.step(mirrors["action"] @ action)
        for name in seen:
            np.testing.assert_allclose(mirrors[name] @ seen[name], reflected[name], atol=0.01)
        assert reward == pytest.approx(same_reward, abs=0.01)
    assert abs(seen["body"] - reflected["body"]).max() > 1


def sampled_and_stored(level):
    batch = level.replay.sample(200)[0]
    stored = stored_rows(level)[batch["serial"]]
    return batch, stored, (batch["action"] != stored["action"]).any(-1)


def test_half_of_a_batch_is_mirrored_with_its_skill():
    environment = ss.make_environment(ID, 4)
    top = trained(environment, 16, only=level(mirrored_sac, command=ss.Sphere(2))).top
    (batch, stored, mirrored), mirrors = sampled_and_stored(top), environment.metadata["mirror"]
    assert 70 < mirrored.sum() < 130 and batch["reward"].equal(stored["env_reward"])
    assert (batch[~mirrored].select(*stored.keys()) == stored[~mirrored]).all()
    before, after = stored[mirrored][0], batch[mirrored][0]
    assert_close(after["command"], before["command"] * torch.tensor([1, -1]))
    np.testing.assert_allclose(after["action"], mirrors["action"] @ before["action"].numpy())
    for side in ("observation", "next_observation"):
        for name, values in before[side].items():
            np.testing.assert_allclose(after[side, name], mirrors[name] @ values.numpy())


def test_mirror_images_of_4_d_skills_get_their_own_reward():
    dads = {"features": ["position", "velocity"], "spread": False, "prior_samples": 2000}
    only = skill_level(mirrored_sac, ss.Sphere(4), dads | {"normalize": False, "std": 4.0})
    top = trained(ss.make_environment(ID, 4), 80, only=only).top
    batch, stored, mirrored = sampled_and_stored(top)
    reward = top.objectives["dads"].reward
    assert_close(batch["reward"], reward(batch), atol=0.03, rtol=0)
    assert (batch["reward"] - reward(stored))[mirrored].abs().max() > 0.1


def joystick(learner, low):
    """Its yaw rate is cut from `body`, and comes after the velocity."""
    environment = ss.make_environment(ID, 4, groups={"turn": "body[29:30]"})
    track = {"track": partial(ss.Track, features=["velocity", "turn"], tolerance=2.0)}
    only = level(learner, objectives=track, command=ss.Goals(low, [0.8, 0.5, 1]))
    return trained(environment, 16, only=only).top


def test_a_joysticks_command_is_mirrored_as_its_features_are():
    top = joystick(mirrored_sac, low=[-0.2, -0.3, -1])
    (batch, stored, mirrored), goals = sampled_and_stored(top), top.interface.command
    before, after = (goals.place(each["command"][mirrored]) for each in (stored, batch))
    assert_close(after, before * torch.tensor([1, -1, -1]))
    assert_close(batch["reward"], top.objectives["track"].reward(stored))


def test_ppos_networks_mirror_that_command_too():
    symmetric = partial(tiny_ppo, symmetry=ss.Symmetry())
    actor = joystick(symmetric, low=[-0.2, -0.5, -1]).learner.actor
    assert_close(actor.input_mirror[-3:, -3:], torch.tensor([1.0, -1, -1]).diag())
    with pytest.raises(ss.SkillstackError, match="low and high to be mirror images"):
        joystick(symmetric, low=[-0.2, -0.3, -1])


def test_a_group_that_has_one_side_alone_is_refused():
    environment = ss.make_environment(ID, 2, groups={"hip": "body[0:1]"})
    with pytest.raises(ss.SkillstackError, match="without their twins"):
        trained(environment, 0, only=level(mirrored_sac))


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


@pytest.mark.parametrize("name", LEARNERS)
def test_each_learner_learns_the_half_of_a_task_that_it_has_only_seen_mirrored(name, monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("Half-v0", HalfOfTheTask)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    only = level(partial(LEARNERS[name], symmetry=ss.Symmetry()))
    policy = ss.Policy(
        trained(ss.make_environment(spec.id, 16), 4000 if name == "ppo" else 800, only=only)
    )
    for seen in (-0.6, -0.3, 0.3, 0.6):
        assert policy.act(np.float32([seen])).item() == pytest.approx(seen, abs=0.15)


def test_a_lopsided_robot_is_not_mirrored(tmp_path):
    first_thigh = r'\A(.*?<body name="\w*thigh" pos=")[^"]*'
    lopsided = written(tmp_path, first_thigh, r"\g<1>0.05 0.05 0")
    environment = ss.make_environment(ID, 4, kwargs={"robot": str(lopsided)})
    top = trained(environment, 16, only=level(mirrored_sac)).top
    assert environment.metadata["mirror"] is None and not sampled_and_stored(top)[2].any()


def test_another_body_takes_the_users_maps_and_is_refused_without():
    environment = ss.make_environment("skillstack/PointMass-v0", 4)
    with pytest.raises(ss.SkillstackError, match="needs its `observation` and `action` maps"):
        trained(environment, 0, only=level(mirrored_sac))
    maps = ss.Symmetry({"body": {"negate": [1]}}, action={"swap": [[0, 1]]})
    top = trained(environment, 16, only=level(partial(tiny_sac, symmetry=maps))).top
    batch, stored, mirrored = sampled_and_stored(top)
    assert batch["action"][mirrored].equal(stored["action"][mirrored].flip(-1)) and mirrored.any()
