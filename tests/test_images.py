"""Images, from the environment through replay to each learner."""

import copy
from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode
from hypothesis import given
from hypothesis import strategies as st

import skillstack as ss
from skillstack.envs.observations import find_sources
from skillstack.networks.vision import Image, ImageEncoder, random_shift
from tests.environments import Film, clocks
from tests.parts import LEARNERS, level, skill_level, stored_rows, tiny_ppo, tiny_sac, trained


def shades(images):
    """[rows, 3]: each frame's 10 * episode + t."""
    return images.view(-1, 3, 2, 64)[:, :, 0, 0].long()


def expected_shades(body):
    _, episode, t = body.long().T[..., None]
    return (10 * episode + (t + torch.tensor([-2, -1, 0])).clamp(min=0)) % 256


@given(
    st.sampled_from(AutoresetMode),
    st.lists(st.integers(1, 7), min_size=1, max_size=3),
    st.integers(1, 4),
    st.integers(8, 40),
)
def test_each_row_has_the_latest_frames_of_its_own_episode(mode, lengths, interval, capacity):
    environment = clocks(*[{"length": n} for n in lengths], mode=mode, kind=Film)
    low = level(command=ss.Box(1), control_interval=interval, replay_capacity=capacity)
    stack = trained(environment, 60, top=level(replay_capacity=capacity), low=low)
    for replay in (each.replay for each in stack.levels.values()):
        replay.load_training_state(copy.deepcopy(replay.training_state()))
        for rows in (replay.since(replay.written - len(replay)), replay.sample(9)[0]):
            for seen in (rows["observation"], rows["next_observation"]):
                assert torch.equal(shades(seen["image"]), expected_shades(seen["body"]))
                assert torch.equal(seen["image"][:, -1].float(), seen["body"][:, 0])


def test_frames_are_stored_once_as_bytes_and_dropped_with_their_rows():
    environment = clocks({"length": 9}, {"length": 9}, kind=Film)
    top = trained(environment, 36, only=level(replay_capacity=36)).top
    frames = top.replay.training_state()["frames"]["image"]["frames"]
    # Four episodes, each of nine steps and a first frame.
    assert frames.shape == (40, 128) and frames.dtype == torch.uint8
    assert stored_rows(top)["observation", "image"].shape == (36, 3)
    ss.Trainer(ss.Hierarchy(environment.spaces, {"only": lambda _: top}), environment).run(180)
    assert len(top.replay.frames["image"]) == 40


def test_a_policy_stacks_frames_as_training_does():
    environment, seen = clocks({"length": 4}, kind=Film), []
    stack = ss.Hierarchy(environment.spaces, {"only": level(tiny_sac)})
    stack.top.learner.actor_inputs.register_forward_pre_hook(lambda _, x: seen.append(x[0]))
    policy, env = ss.Policy(stack), Film(length=4)
    for episode in range(3):
        observation, _ = env.reset()
        policy.reset(*[[0]] * (episode == 2))
        for _ in range(4):
            observation, *_ = env.step(policy.act(observation))
    assert len(seen) == 12
    assert all(torch.equal(shades(x["image"]), expected_shades(x["body"])) for x in seen)


def test_channels_first_and_last_give_the_same_group():
    picture = np.random.default_rng(0).integers(256, size=(9, 10, 3), dtype=np.uint8)
    first, last = (
        find_sources(Box(0, 255, each.shape, np.uint8), {})["image"].read(each)
        for each in (picture.transpose(2, 0, 1), picture)
    )
    assert torch.equal(first, last) and first[0, 90] == picture[0, 0, 1]


def test_a_shift_moves_all_frames_of_an_image_together_and_only_in_training():
    images = torch.zeros(200, 2, 10, 10)
    images[:, :, 5, 5] = 1
    places = random_shift(images, 0.2).nonzero().view(200, 2, 4)[..., 2:]
    assert torch.equal(places[:, 0], places[:, 1]) and len(places[:, 0].unique(dim=0)) == 25
    assert (places.min(), places.max()) == (3, 7)
    encoder = ImageEncoder(Image(2, 1, 10, 10), ss.Vision(shift=0.2))
    pixels = (255 * images).byte().flatten(1)
    assert encoder(pixels).std(0).max() > 0.1
    with torch.no_grad():
        assert encoder(pixels).std(0).max() < 1e-5


RECURRENT = partial(ss.RecurrentPPO, **tiny_ppo.keywords, sequence_length=2)
MULTITASK = partial(ss.MultiTaskSAC, **tiny_sac.keywords)


@pytest.mark.parametrize("name", ["tdmpc2", "ppo", "sac", "recurrent", "multitask"])
def test_every_learner_that_reads_images_learns_from_an_image_beside_a_vector(name):
    learner = (LEARNERS | {"recurrent": RECURRENT, "multitask": MULTITASK})[name]
    tasks = {"a": {}, "b": {}} if name == "multitask" else None
    environment = ss.make_environment(
        "Signal-v0", 16, kwargs={"discrete": True}, frames=1, tasks=tasks
    )
    vision, steps = ss.Vision(channels=4, size=8), 3072 if name in ("ppo", "recurrent") else 800
    only = level(partial(learner, vision=vision), discount=0.5)
    stack = ss.Hierarchy(environment.spaces, {"only": only})
    convolutions = [each for each in stack.modules() if isinstance(each, torch.nn.Conv2d)]
    before = [each.weight.clone() for each in convolutions]
    ss.Trainer(stack, environment).run(steps)
    assert ss.evaluate(stack, environment, 16)["return_mean"] > 8  # 5 if it does not look
    assert not any(map(torch.equal, before, [each.weight for each in convolutions]))


def test_skills_from_pixels_serve_as_an_environment():
    skill = skill_level(LEARNERS["tdmpc2"], dads={"encoder": ss.LearnerEncoder})
    stack = trained(ss.make_environment("skillstack/PointPixels-v0", 8), 120, skill=skill)
    env = ss.SkillEnv(gymnasium.make("skillstack/PointPixels-v0"), ss.Policy(stack), 4)
    env.reset(seed=0)
    assert env.step([1, 0])[4]["duration"] == 4


def test_dads_on_raw_pixels_is_refused():
    spaces = ss.make_environment("skillstack/PointPixels-v0").spaces
    with pytest.raises(ss.SkillstackError, match="'image' is an image"):
        ss.Hierarchy(spaces, {"skill": skill_level(dads={"features": ["image"]})})
