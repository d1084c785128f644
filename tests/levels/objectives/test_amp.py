import math
import re
from functools import partial

import gymnasium
import pytest
import torch
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from skillstack import (
    AMP,
    Box,
    Discrete,
    Environment,
    Goals,
    Hierarchy,
    SkillstackError,
    Trainer,
    evaluate,
    make_environment,
)
from skillstack.core.optimizer import Optimizer
from skillstack.core.resumable import load_training_state, training_state
from skillstack.levels.objectives.amp import style_reward
from skillstack.levels.objectives.discriminator_replay import DiscriminatorReplay
from skillstack.networks.discriminator import classification_loss, gradient_penalty
from skillstack.runs.store.tensor_files import load_tree, save_tree
from tests.clips import HUMANOID, bvh, saved
from tests.environments import Clock, clocks
from tests.parts import LEARNERS, level, skill_level, stored_rows, tiny_ppo, tiny_sac, trained

WALKER = "skillstack/Walker-v0"


class GivenAMP(AMP):
    """Its clips are given as features, one for each entry of `motions`, so it needs no body."""

    def __init__(self, interface, clips, commands=None, **settings):
        motions = [{"path": "given", "command": each} for each in commands or [None] * len(clips)]
        super().__init__(interface, motions=motions, start_probability=0, **settings)
        self.reference.features = torch.cat(clips)
        self.reference.clip_source = torch.arange(len(clips))
        self.reference.clip = torch.repeat_interleave(torch.tensor([len(each) for each in clips]))


def clock_level(learner=tiny_ppo, **settings):
    amp = partial(GivenAMP, clips=[torch.zeros(9, 3)], updates_per_step=0, **settings)
    return level(learner, objectives={"amp": amp}, discount=0.5, control_interval=2)


def held(environment, logit, **levels):
    """A stack whose discriminator gives `logit` to everything, and its trainer."""
    stack = Hierarchy(environment.spaces, levels)
    amp = list(stack.levels.values())[-1].objectives["amp"]
    amp.discriminator.network[-1].weight.data.zero_()
    amp.discriminator.network[-1].bias.data.fill_(logit)
    return stack, amp, Trainer(stack, environment)


def walker_level(learner=tiny_ppo, command=None, **settings):
    return level(learner, objectives={"amp": partial(AMP, **settings)}, command=command)


def test_the_reward_is_minus_the_log_of_one_minus_d():
    logits = torch.tensor([0, math.log(3), 200])
    assert style_reward(logits).tolist() == pytest.approx([math.log(2), math.log(4), 200])


def test_the_loss_is_binary_cross_entropy_with_balanced_classes():
    real, fake = torch.tensor([math.log(3)]), torch.tensor([0, math.log(3)])
    expected = (-math.log(0.75) + (-math.log(0.5) - math.log(0.25)) / 2) / 2
    assert classification_loss(real, fake).item() == pytest.approx(expected)


def test_the_gradient_penalty_sums_over_frames_and_entries():
    inputs, slopes = torch.randn(5, 2, 2).requires_grad_(), torch.tensor([[1.0, 2], [3, 4]])
    assert gradient_penalty((inputs * slopes).sum((1, 2)), inputs).item() == 30


def test_the_gradient_penalty_covers_every_group_in_normalised_units():
    only = walker_level(features=["body", "velocity"], updates_per_step=0)
    amp = trained(make_environment(WALKER, 2), 20, only=only).top.objectives["amp"]
    linear = torch.nn.Linear(2 * 17 + 1, 1)
    linear.weight.data = torch.tensor([[1.0] * 16 + [10.0]] * 2 + [[0.0] * 17]).flatten()[None, :35]
    amp.discriminator.network = torch.nn.Sequential(linear)
    amp.optimizer = Optimizer("discriminator", [(linear.parameters(), 1)], 0)
    assert amp.fit(*amp.discriminator_replay.sample(8))["gradient_penalty"].item() == 2 * (16 + 100)


def test_a_full_archive_admits_a_tenth():
    archive, labels = DiscriminatorReplay(10_000, 0.1, (1,)), torch.zeros(5000, dtype=torch.long)
    for value in (0, 0):
        archive.offer(torch.full((5000, 1), float(value)), labels)
    assert len(archive) == 10_000
    archive.offer(torch.ones(5000, 1), labels)
    assert archive.training_state()["windows"].sum().item() == pytest.approx(500, abs=60)


def test_windows_reach_back_over_commands_and_never_over_episodes():
    stack, amp, trainer = held(clocks({"length": 5}), 0, only=clock_level(window=4))
    trainer.run(7)
    windows, _ = amp._inputs(stored_rows(stack.top))
    times = ["0001", "0012", "0123", "1234", "2345", "0001", "0012"]
    assert ["".join(str(int(t)) for t in each) for each in windows[..., 2]] == times
    assert windows[..., 1].sum(-1).tolist() == [0, 0, 0, 0, 0, 4, 4]
    assert amp.discriminator_replay.training_state()["windows"][:, 0, 2].tolist() == [0, 1, 2]


@pytest.mark.parametrize("mode", AutoresetMode)
def test_rejections_in_a_row_terminate_the_episode_at_every_level(mode):
    low = partial(clock_level(max_rejections=3), command=Box(1))
    stack, _, trainer = held(clocks({"length": 9}, mode=mode), -9, top=level(tiny_sac), low=low)
    trainer.run(6)
    low, top = (stored_rows(stack.levels[name]) for name in ("low", "top"))
    assert low["next_observation", "body"][:, 2].tolist() == [1, 2, 3] * 2
    assert low["terminated"].tolist() == [False, False, True] * 2
    assert top["duration"].tolist() == [2, 1] * 2
    assert top["terminated"].tolist() == [False, True] * 2
    assert evaluate(stack, clocks({"length": 9}), 1)["length_mean"] == 9


def test_an_accepted_transition_clears_the_count_of_rejections():
    stack, amp, trainer = held(clocks({"length": 9}), -9, only=clock_level(max_rejections=3))
    for logit in (-9, -9, 0, -9, -9, -9):
        amp.discriminator.network[-1].bias.data.fill_(logit)
        trainer.step()
    assert stored_rows(stack.top)["terminated"].tolist() == [False] * 5 + [True]


@pytest.mark.parametrize("terminates", [False, True])
def test_rejections_and_returns_start_anew_after_any_end(terminates):
    only = clock_level(max_rejections=3, rejection_threshold=0.9, scale=3, clip_max=9)
    stack, amp, trainer = held(clocks({"length": 2, "terminates": terminates}), 0, only=only)
    trainer.run(8)
    rows = stack.top.replay.since(0)
    assert rows["terminated"].tolist() == [False, terminates] * 4
    # The returns are r and 1.5 r in turn, and their standard deviation is r / 4.
    assert rows["reward"].tolist() == pytest.approx([3 * 4] * 8, rel=1e-4)
    amp.clip_max.value = 2
    assert stack.top.replay.since(0)["reward"].tolist() == [3 * 2] * 8


def test_rewards_follow_the_discriminator_and_stored_rows_do_not():
    stack, amp, trainer = held(clocks({}), 0, only=clock_level(normalize=False))
    trainer.run(3)
    before = stored_rows(stack.top).clone()
    amp.discriminator.network[-1].bias.data.fill_(math.log(3))
    assert stack.top.replay.sample(4)["reward"].unique().item() == pytest.approx(math.log(4))
    assert (stored_rows(stack.top) == before).all()


@pytest.mark.parametrize(
    ("env_id", "mode"), [(WALKER, "vector_entry_point"), (WALKER, "sync"), ("Walker2d-v5", "sync")]
)
def test_a_clips_features_are_those_of_the_simulator_in_its_states(env_id, mode, tmp_path):
    environment = Environment(gymnasium.make_vec(env_id, 3, mode))
    stack = trained(environment, 0, only=walker_level(motions=saved(tmp_path)))
    reference, env = stack.reference, gymnasium.make(env_id).unwrapped
    env.reset(seed=0)
    for frame in (0, 17, 100):
        env.set_state(reference.qpos[frame].numpy(), reference.qvel[frame].numpy())
        (seen,) = stack.spaces.to_groups(env._get_obs())["body"]
        assert reference.features[frame].tolist() == pytest.approx(seen.tolist(), abs=1e-5)
    assert reference.features[:, -6:].abs().max() > 2  # radians a second


@pytest.mark.parametrize("rate", [24, 120])
def test_expert_windows_stay_in_one_clip_a_control_step_apart_and_follow_weights(rate, tmp_path):
    slow = saved(tmp_path, bvh(seconds=0.25, rate=rate, speed=0.6), "slow.bvh")
    motions = [{"path": slow, "weight": 3}, saved(tmp_path, bvh(rate=rate, speed=1.5))]
    only = walker_level(motions=motions, features=["position"], window=3)
    windows, sources = trained(make_environment(WALKER), 0, only=only).reference.sample(4000)
    expected = torch.tensor([0.6, 1.5])[sources, None].expand(-1, 2) / 30
    torch.testing.assert_close(windows[..., 0].diff(), expected, atol=1e-3, rtol=0)
    assert sources.float().mean().item() == pytest.approx(1 / 4, abs=0.03)


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_a_share_of_training_episodes_starts_in_the_clips(mode):
    environment = Environment(gymnasium.make_vec(WALKER, 20, mode, max_episode_steps=1))
    stack = trained(environment, 200, only=walker_level(start_probability=0.7))
    starts = stored_rows(stack.top)["observation"]
    nearest = (starts["body"][:, None] - stack.reference.features).abs().amax(-1).amin(-1)
    assert (nearest < 1e-5).float().mean().item() == pytest.approx(0.7, abs=0.1)
    assert starts["position"].abs().max() <= 0.02


def cruising(speed):
    """The velocities of a point mass that has settled at `speed` along x."""
    return torch.tensor([speed, 0]) + 0.03 * torch.randn(200, 1).repeat(1, 2).cumsum(0).sin()


def point_level(learner, clips, commands=None, normalize=True, **settings):
    tuning = {"updates_per_step": 0.02, "width": 32, "learning_rate": 3e-3, "gradient_penalty": 0.5}
    tuning |= {"recent_rows": 500, "normalize": normalize}
    amp = partial(GivenAMP, clips=clips, commands=commands, **tuning)
    return level(learner, objectives={"amp": amp}, discount=0.8, **settings)


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.long_run(but=["ppo"])
def test_every_learner_learns_a_style(name):
    environment = make_environment("skillstack/PointMass-v0", 32)
    learner = partial(LEARNERS[name], **{} if name == "ppo" else {"updates_per_step": 1 / 16})
    # With the reward normalised, the tiny TD-MPC2 overshoots the clip's speed for much longer.
    learner, normalize = partial(learner, hide=["position"]), name != "tdmpc2"
    only = point_level(learner, [cruising(-0.6)], normalize=normalize)
    stack = trained(environment, 12_000 if name == "tdmpc2" else 8000, only=only)
    # Metres along x, which nothing pays for. At the clip's speed, it is -2.9.
    assert evaluate(stack, environment, 16)["return_mean"] == pytest.approx(-2.9, abs=0.8)


@pytest.mark.parametrize(("space", "commands"), [(Discrete(2), [1, 0]), (Goals([0], [4]), [3, 1])])
@pytest.mark.long_run(but=["space0-commands0"])
def test_a_conditional_discriminator_gives_each_command_its_style(space, commands):
    environment = make_environment("skillstack/PointMass-v0", 32)
    learner, clips = partial(tiny_ppo, hide=["position"]), [cruising(0.6), cruising(-0.6)]
    stack = trained(environment, 8000, only=point_level(learner, clips, commands, command=space))
    amp, body = stack.top.objectives["amp"], {"body": torch.zeros(2, 2)}
    asked = torch.stack([space.one_from_user(each) for each in commands])
    pushes = stack.top.act(body, asked, torch.zeros(2, 0), False).action[:, 0]
    assert pushes[0] > 0.3 and pushes[1] < -0.3
    assert amp.fit(*amp.discriminator_replay.sample(64))["mislabelled_accuracy"] > 0.9


@pytest.mark.long_run
def test_skills_differ_where_the_style_leaves_them_free():
    environment = make_environment("skillstack/PointMass-v0", 32)
    clips = [cruising(0.6), cruising(-0.6)]  # to and fro along x, and never along y
    style = point_level(tiny_ppo, clips).keywords["objectives"]
    skill = skill_level(partial(tiny_ppo, hide=["position"]), Discrete(2), {"scale": 0.2})
    only = partial(skill, objectives=skill.keywords["objectives"] | style, discount=0.8)
    top = trained(environment, 10_000, only=only).top
    pushes = top.act({"body": torch.zeros(2, 2)}, torch.eye(2), torch.zeros(2, 0), False).action
    assert pushes[:, 0].prod() < -0.1
    assert pushes[:, 1].abs().max() < 0.25


def test_a_saved_style_learns_on_exactly_as_the_original_without_its_files(tmp_path):
    clip, environment = saved(tmp_path), make_environment(WALKER, 8)
    only = walker_level(motions=clip, window=3, updates_per_step=0.02, replay_capacity=100)
    original = trained(environment, 300, only=only)
    clip.unlink()
    save_tree({"weights": original.state_dict(), "rest": training_state(original)}, tmp_path / "s")
    stored, copy = load_tree(tmp_path / "s"), Hierarchy(environment.spaces, {"only": only})
    copy.load_state_dict(stored["weights"])
    load_training_state(copy, stored["rest"])
    for stack in (original, copy):
        torch.manual_seed(0)
        Trainer(stack, environment).run(300)
    torch.testing.assert_close(copy.state_dict(), original.state_dict(), rtol=0, atol=0)


def test_a_loaded_style_that_names_other_clips_reads_them(tmp_path):
    environment = make_environment(WALKER, 2)
    stored = trained(environment, 0, only=walker_level()).state_dict()
    only = walker_level(motions=saved(tmp_path, bvh(speed=0.7)))
    stack = Hierarchy(environment.spaces, {"only": only})
    stack.load_state_dict(stored)
    Trainer(stack, environment)
    assert stack.reference.qvel[:, 0].mean().item() == pytest.approx(0.7, abs=0.02)


def doubled():
    env = gymnasium.make("Walker2d-v5")
    return gymnasium.wrappers.TransformObservation(env, lambda x: 2 * x, env.observation_space)


@pytest.mark.parametrize(
    ("make", "settings", "message"),
    [
        (Clock, {}, "Clock has no model, data, dt, set_state"),
        (partial(gymnasium.make, "Hopper-v5"), {}, "skillstack/walk is for skillstack/Walker-v0"),
        (doubled, {"motions": "walk.bvh"}, "Is there a wrapper"),
        (Clock, {"motions": []}, "at least one"),
        (Clock, {"motions": {"path": "a", "wieght": 2}}, "Did you mean 'weight'"),
        (Clock, {"motions": ["a", {"path": "b", "command": 0}]}, "to every entry"),
        (Clock, {"motions": {"path": "b", "command": "run"}}, "'run' is not one command"),
        (partial(gymnasium.make, WALKER), {"window": 200}, "fewer than the window of 200"),
    ],
)
def test_mistakes_are_named(make, settings, message, tmp_path, monkeypatch):
    monkeypatch.chdir(saved(tmp_path).parent)
    only = walker_level(command=Discrete(2), **settings)
    with pytest.raises(SkillstackError, match=rf"objectives\.amp: .*{message}"):
        trained(Environment(SyncVectorEnv([make])), 0, only=only)


def test_a_level_whose_decisions_last_longer_than_a_step_is_refused():
    with pytest.raises(SkillstackError, match="decides at every step"):
        trained(clocks({}), 0, top=clock_level(), low=level(command=Box(1), control_interval=2))


def test_features_that_a_pose_does_not_determine_are_left_out(tmp_path, capsys):
    """Humanoid-v5 observes its pose in 45 dimensions, then inertias and velocities, and
    from 253 on, forces."""
    motions = {"motions": saved(tmp_path), "joint_map": saved(tmp_path, HUMANOID, "map.yaml")}
    stack = trained(make_environment("Humanoid-v5", 4), 40, only=walker_level(**motions))
    assert re.search(r"does not determine the features body\[45:.*:348\]", capsys.readouterr().err)
    rows, amp = stack.top.replay.since(0), stack.top.objectives["amp"]
    before = amp.reward(rows)
    rows["observation", "body"][:, 253:] += 1
    assert torch.equal(amp.reward(rows), before) and not stack.reference.features[:, 253:].any()
    rows["observation", "body"][:, 44] += 1
    assert not torch.equal(amp.reward(rows), before)


def test_features_that_no_clip_could_show_are_refused():
    environment = make_environment("skillstack/WalkerPacer-v0", 2)
    assert not len(trained(environment, 0, only=walker_level()).reference.left_out)
    with pytest.raises(SkillstackError, match=r"determines none of the features \(goal\)"):
        trained(environment, 0, only=walker_level(features=["goal"]))
