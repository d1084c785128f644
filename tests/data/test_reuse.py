"""Pretraining, adapting, learning from data alone, and the model on its own."""

import json
from functools import partial
from unittest import mock

import gymnasium
import numpy as np
import pytest
import torch

import skillstack as ss
from skillstack.commands.cli import main
from skillstack.datasets.dataset import ReplayRows
from skillstack.levels.interface import Interface
from skillstack.levels.recorded import Recorded
from skillstack.runs.store.folder import RunFolder
from skillstack.training.offline import Offline, give_data
from tests.command_line import refusal, train, weights
from tests.mazes.corridor import CORRIDOR
from tests.parts import level, skill_level, tiny_sac, tiny_svg, trained

POINT = "skillstack/PointMass-v0"
BRIEFLY = "steps=0", "offline_steps=8"
TINY = "width=32 model_width=32 horizon=2 batch_size=32 model_batch_size=64 warmup_steps=50"


def tiny(name, *more):
    return [f"levels.{name}.learner.{each}" for each in [*TINY.split(), *more]]


def go_south(observation, action, next_observation):
    return -np.asarray(next_observation["body"][:, 1])


@pytest.fixture(scope="module")
def pretrained(tmp_path_factory):
    run, settings = (
        tmp_path_factory.mktemp("pretrained") / "run",
        tiny("skill", "updates_per_step=0.2"),
    )
    train(
        run,
        "experiment=pretrain",
        f"env.id={POINT}",
        "env.action_repeat=1",
        "steps=1200",
        *settings,
    )
    return run


def adapt(run, pretrained, *settings):
    own = "experiment=adapt", f"pretrained={pretrained}", "evaluation.count=0"
    train(
        run,
        *own,
        *tiny("task", "learning_rate=5e-3"),
        "levels.task.objectives.doubt.updates_per_step=0.02",
        *settings,
    )


def test_a_function_is_learned_with_no_new_step_and_eval_reports_it(pretrained, tmp_path, capsys):
    adapt(tmp_path, pretrained, f"reward={__name__}.go_south", "steps=0", "offline_steps=800")
    assert "--trust" in refusal("eval", tmp_path)
    main(["eval", str(tmp_path), "--json", "--trust"])
    found, policy = json.loads(capsys.readouterr().out.splitlines()[-1]), ss.load(tmp_path)
    env, total = ss.load_environment(tmp_path, trust=True), 0
    seen, _ = env.reset(seed=0)
    for _ in range(50):
        seen, reward, *_ = env.step(policy.act(seen))
        total += reward
    assert seen["position"][1] < -3 and found["env_steps"] == 0
    assert found["return_mean"] == pytest.approx(total, rel=0.1)
    assert (
        not RunFolder(tmp_path).checkpoint().training_state()["stack"]["levels.task.replay"]["rows"]
    )


def test_it_resumes_bit_for_bit_from_data_into_the_environment(pretrained, tmp_path):
    constant = "offline_steps=100", "levels.task.learner.learning_rate=1e-3"
    adapt(tmp_path / "whole", pretrained, *constant, "steps=64")
    adapt(tmp_path / "parts", pretrained, *constant, "steps=32")
    train(tmp_path / "parts", "steps=64")
    assert weights(tmp_path / "whole", "task") == weights(tmp_path / "parts", "task")


def go_ahead(observation, action, next_observation):
    return next_observation["velocity"][:, 0]


def test_a_robots_skills_serve_as_pretraining(tmp_path, capsys):
    skills, task = tmp_path / "skills", tmp_path / "task"
    train(skills, "experiment=robot_skills", "steps=96", "evaluation.count=0", *tiny("skill"))
    assert f"skillstack drive {skills}" in capsys.readouterr().out
    adapt(task, skills, f"reward={__name__}.go_ahead", "steps=0", "offline_steps=100")
    assert RunFolder(task).checkpoint().model_shape("task").inputs.keys() == {
        "body",
        "ground",
        "velocity",
    }


def be_east(observation, action, next_observation):
    return next_observation["position"][:, 0]


def go_east(observation, action, next_observation):
    return (next_observation["position"] - observation["position"])[:, 0]


def test_a_reward_on_a_group_that_the_model_does_not_read_is_refused(tmp_path):
    skills, short = tmp_path / "skills", ("steps=0", "offline_steps=8")
    own = "experiment=skills", f"env.id={POINT}", "steps=96", "evaluation.count=0"
    train(skills, *own, *tiny("skill"))
    own = "train", "experiment=adapt", f"pretrained={skills}", f"run_dir={tmp_path / 'refused'}"
    assert "depends on the group 'position'" in refusal(*own, f"reward={__name__}.be_east", *short)
    adapt(tmp_path / "task", skills, f"reward={__name__}.go_east", *short)


def test_a_packaged_run_is_adapted_with_recorded_data(tmp_path):
    run, data, short = "skillstack/ant_skills", tmp_path / "ant", ("steps=8", "offline_steps=8")
    own = "experiment=adapt", f"pretrained={run}", "evaluation.count=0", *short
    assert "skillstack record" in refusal("train", *own, f"run_dir={tmp_path / 'run'}")
    main(["record", run, "--out", str(data), "--steps", "200"])
    train(tmp_path / "run", *own, f"data={data}")
    assert RunFolder(tmp_path / "run").checkpoint().env_steps >= 8


def test_the_stored_rewards_are_not_taken_for_another_environments(pretrained, tmp_path):
    own = "train", "experiment=adapt", f"pretrained={pretrained}", f"run_dir={tmp_path}"
    assert "known only from steps" in refusal(*own, "env.id=skillstack/PointGoal-v0", "steps=0")
    assert "known only from steps" in refusal(
        *own, "env.id=skillstack/PointGoal-v0", "offline_steps=8"
    )
    assert "known only from steps" in refusal(*own, "+env.kwargs.max_episode_steps=9", "steps=0")
    assert "MODULE.FUNCTION" in refusal(*own, "reward=rewards.py:up")
    assert "The bundled rewards are" in refusal(*own, "reward=skillstack/walker_fly")
    assert "reads 'orientations'" in refusal(*own, "reward=skillstack/walker_walk")


def test_no_task_is_learned_offline_from_data_without_its_rewards(pretrained, tmp_path):
    own = "train", "experiment=svg", "steps=0", f"run_dir={tmp_path / 'refused'}"
    log = pendulum_log(tmp_path / "log.npz")
    assert "does not hold this task's" in refusal(*own, "env.id=Pendulum-v1", f"data={log}")
    adapt(south := tmp_path / "south", pretrained, f"reward={__name__}.go_south", *BRIEFLY)
    main(["record", str(south), "--trust", f"--out={tmp_path / 'data'}", "--steps=20"])
    assert "does not hold this task's" in refusal(*own, f"env.id={POINT}", f"data={tmp_path}/data")
    adapt(tmp_path / "again", south, f"reward={__name__}.go_east", *BRIEFLY)
    assert RunFolder(tmp_path / "again").read_config()["data"] == str(pretrained)


@pytest.mark.parametrize("kwargs", [[], ["+env.kwargs.max_episode_steps=9"]])
def test_old_data_are_left_behind_once_the_environment_may_differ(pretrained, tmp_path, kwargs):
    with mock.patch("skillstack.runs.training.Offline", wraps=Offline) as made:
        adapt(tmp_path, pretrained, "steps=2", "offline_steps=2", *kwargs)
    assert (made.call_args.args[0].top.replay.recorded is None) == bool(kwargs)


def test_an_edited_reward_is_not_taken_for_the_old_one(pretrained, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "edited.py").write_text("def flat(s, a, t):\n    return 0 * a[:, 0]\n")
    own = "experiment=adapt", f"pretrained={pretrained}", "reward=edited.flat", *BRIEFLY
    for _ in range(2):
        train("run", *own, "evaluation.count=0")
    assert "the same in every step" in capsys.readouterr().err
    file.write_text("def flat(s, a, t):\n    return a[:, 0]\n")
    assert "what env.reward names has changed" in refusal("train", "run_dir=run", *own)


def of_numpy(observation, action, next_observation):
    return np.sum(action, axis=-1)


def test_a_failing_reward_is_traced_to_the_users_line(pretrained, tmp_path):
    own = "train", "experiment=adapt", f"pretrained={pretrained}", f"run_dir={tmp_path}"
    assert f"at {__file__}, line" in refusal(*own, f"reward={__name__}.of_numpy")


def test_the_model_predicts_in_the_environments_units(pretrained, tmp_path, capsys):
    model, env = ss.load_model(pretrained), gymnasium.make_vec(POINT, 8)
    (start, _), actions = (
        env.reset(seed=0),
        np.random.default_rng(0).uniform(-1, 1, (8, 1, 2)).repeat(5, 1),
    )
    real = np.stack([env.step(each)[0]["position"] for each in actions.transpose(1, 0, 2)], axis=1)
    error = np.abs(model.predict(start, actions)["position"] - real).mean()
    assert error < 0.35 * np.abs(real - start["position"][:, None]).mean()
    with pytest.raises(ss.SkillstackError, match=r"shape \[8, steps, 2\]"):
        model.predict(start, actions[:, 0])
    main(["model", str(pretrained), "--json", "--horizon=5", f"--out={tmp_path / 'model.png'}"])
    found = json.loads(capsys.readouterr().out)["groups"]["position"]
    assert (
        found["error"][-1] < 0.3 * found["nothing_changes"][-1]
        and (tmp_path / "model.png").exists()
    )


def test_a_log_alone_trains_a_model_and_a_changed_log_is_noticed(tmp_path, capsys):
    actions, states = 5 + np.random.default_rng(0).standard_normal((400, 1)), [np.zeros(1)]
    for each in actions[:-1]:
        states.append(0.8 * states[-1] + each)
    np.savez(
        log := tmp_path / "log.npz", observations=states, actions=actions, terminals=np.zeros(400)
    )
    run, quick = tmp_path / "run", tiny("skill", "updates_per_step=0.5", "model_learning_rate=0.01")
    train(run, "experiment=pretrain", f"data={log}", "steps=300", *quick)
    assert "Next: skillstack model" in capsys.readouterr().out
    assert ss.load_model(run).predict([[25.0]], [[[6.0], [4.0]]])[0, :, 0] == pytest.approx(
        [26, 24.8], abs=0.3
    )
    assert "from data alone" in refusal("eval", run) and "--data" in refusal("model", run)
    np.savez(log, observations=states, actions=-actions, terminals=np.zeros(400))
    assert "log.npz, which has changed" in refusal("train", f"run_dir={run}", "steps=400")
    log.unlink()
    assert "changed or moved" in refusal("train", f"run_dir={run}", "steps=400")
    with pytest.raises(ss.SkillstackError, match="from data alone"):
        ss.load_environment(run)


def pendulum_log(path, lengths=(60,), **more):
    count = sum(lengths)
    ends = np.isin(np.arange(count) + 1, np.cumsum(lengths))
    seen = np.random.default_rng(0).uniform(-1, 1, (count, 4))
    np.savez(path, observations=seen[:, :3], actions=seen[:, 3:], terminals=ends, **more)
    return path


@pytest.mark.parametrize("experiment", ["pretrain", "skills"])
@pytest.mark.parametrize("stated", [{}, {"action_repeat": 3}])
def test_an_action_lasts_as_long_as_in_the_data(experiment, stated, tmp_path):
    log, repeat = pendulum_log(tmp_path / "log.npz", **stated), stated.get("action_repeat", 1)
    own = f"experiment={experiment}", "env.id=Pendulum-v1", "env.position=[0,1]", f"data={log}"
    own += "steps=0", "offline_steps=0"
    train(tmp_path / "run", *own)
    assert RunFolder(tmp_path / "run").read_config()["env"]["action_repeat"] == repeat
    said = refusal("train", *own, "env.action_repeat=2", f"run_dir={tmp_path / 'other'}")
    assert f"is of {repeat} of the environment's steps" in said


def test_svg_has_other_defaults_on_data_alone(tmp_path):
    log = pendulum_log(tmp_path / "log.npz", rewards=np.arange(60))
    own = "experiment=svg", "env.id=Pendulum-v1", f"data={log}", "evaluation.count=0"
    for steps, share in [(0, 0.5), (2, 0)]:
        run, typed = tmp_path / str(steps), "levels.task.learner.model_horizon=2"
        train(run, *own, f"steps={steps}", "offline_steps=2", typed)
        learner = RunFolder(run).read_config()["levels"]["task"]["learner"]
        assert (learner["imagined_starts"], learner["model_horizon"]) == (share, 2)


def test_each_start_counts_for_the_models_error_until_its_episode_ends(tmp_path, capsys):
    log, run = pendulum_log(tmp_path / "log.npz", [3, 3, 3, 7]), tmp_path / "run"
    train(run, "experiment=pretrain", f"data={log}", "steps=0")

    def measured(*options):
        main(["model", str(run), f"--data={log}", "--json", *options])
        return json.loads(capsys.readouterr().out.splitlines()[-1])

    short, long = measured(), measured("--horizon=6")
    assert short["starts"] == [12, 8] and long["starts"] == [12, 8, 4, 3, 2, 1]
    assert long["groups"]["body"]["error"][:2] == pytest.approx(short["groups"]["body"]["error"])
    seen = np.load(log)["observations"]
    last = np.sqrt(np.square(seen[-1] - seen[-7]).mean())
    assert long["groups"]["body"]["nothing_changes"][-1] == pytest.approx(last)


def stored(environment, steps, skill):
    return ReplayRows(trained(environment, steps, skill=skill).top.replay.training_state(), 1.0)


@pytest.mark.parametrize(
    ("rewards", "favoured"),
    [
        (torch.arange(100.0), range(91, 100)),  # the last step has no successor
        (torch.eye(100)[40], [41]),
        (torch.ones(100), []),
        (torch.full((100,), torch.nan), []),
    ],
)
def test_data_focus_favours_what_follows_the_best_rewarded_steps(rewards, favoured):
    steps, no = torch.arange(100.0)[:, None], torch.zeros(100).bool()
    rows = {"observation": {"t": steps}, "next_observation": {"t": steps + 1}, "action": steps}
    rows |= {"env_reward": rewards, "terminated": no, "truncated": no}
    state = {"rows": rows, "successor": torch.tensor([*range(1, 100), -1])}
    recorded = Recorded(ReplayRows(state, 1.0), ["t"], ss.Box(1), 1.0, focus=0.5)
    counts = recorded.sample(20_000)["observation", "t"].flatten().long().bincount()
    assert (counts > 600).nonzero().flatten().tolist() == list(favoured)
    assert counts.min() > 50


def test_skills_are_discovered_in_data_that_no_skill_made():
    environment = ss.make_environment(POINT, 8)
    rows = stored(
        environment, 1600, skill_level(partial(tiny_svg, updates_per_step=0, noise_correlation=0.9))
    )
    skill = skill_level(partial(tiny_svg, hide=["position"]), dads={"depth": 0}, discount=0.8)
    give_data(stack := ss.Hierarchy(environment.spaces, {"skill": skill}), rows, is_new=True)
    ss.Trainer(stack, Offline(stack, 900, 0, None, True)).run(900)
    found = ss.evaluate(stack, environment, 16)
    assert found["distance_mean"] > 3 and found["evenness"] > 0.6


def test_a_route_planner_maps_the_data():
    environment = ss.make_environment(CORRIDOR, 4)
    rows = stored(
        environment, 600, level(partial(tiny_sac, updates_per_step=0, noise_correlation=0.9))
    )
    levels = {
        "task": level(partial(ss.RoutePlanner, warmup_decisions=20)),
        "skill": skill_level(control_interval=2, frozen=True),
    }
    give_data(stack := ss.Hierarchy(environment.spaces, levels), rows, is_new=True)
    graph, places = (
        stack.top.learner.graph,
        rows.take(torch.arange(len(rows)))["observation"]["position"],
    )
    gaps = np.linalg.norm(
        places.numpy()[:, None] - graph.places(np.flatnonzero(graph.visits)), axis=-1
    )
    assert gaps.min(1).max() < 1.5 * graph.cell and graph.crossings.any()


@pytest.mark.parametrize("bonus", [ss.RND, ss.Disagreement])
def test_a_bonus_is_larger_where_the_body_has_never_been(bonus):
    objectives = {"bonus": partial(bonus, width=32, updates_per_step=0.2, batch_size=64)}
    own = level(partial(tiny_sac, updates_per_step=0), objectives=objectives)
    top = trained(ss.make_environment(POINT, 8), 800, task=own).top
    batch = top.replay.sample(128)[0]
    known = batch["reward"].mean()
    for side in ("observation", "next_observation"):
        batch[side, "position"] += 5
    assert 0.3 < known < 1 and top.objectives["bonus"].reward(batch).mean() > 1.5 * known


@pytest.mark.parametrize(("slowness", "least", "most"), [(0, 0.3, 3), (2, 30, np.inf)])
def test_slowness_makes_what_changes_slowly_count_for_more(slowness, least, most):
    rnd = ss.RND(Interface({"body": 2}, ss.Box(1)), slowness=slowness)
    before = torch.randn(1000, 2)
    after = torch.stack([before[:, 0] + 0.1 * torch.randn(1000), torch.randn(1000)], dim=1)
    rnd.observe({"observation": {"body": before}, "next_observation": {"body": after}})
    novelties = [
        rnd.novelty({"next_observation": {"body": rnd.normalizer.mean + after * only}})
        for only in torch.eye(2)
    ]
    assert least < novelties[0].std() / novelties[1].std() < most


def test_a_loaded_level_takes_another_name_and_other_objectives(skills_run, tmp_path):
    settings = "experiment=sac", f"env.id={POINT}", f"levels.task.load={skills_run}", "steps=0"
    train(tmp_path, *settings, "levels.task.frozen=false", "levels.task.load_objectives=false")
    new, old = (ss.load(each).stack.top for each in (tmp_path, skills_run))
    assert list(new.objectives) == ["task"]
    torch.testing.assert_close(new.learner.state_dict(), old.learner.state_dict())


@pytest.mark.parametrize("task", ["walker-stand", "walker-run", "cheetah-run"])
def test_the_bundled_rewards_are_the_control_suites(task):
    pytest.importorskip("dm_control")
    from skillstack.envs.urlb import REWARDS

    environment = ss.make_environment(f"dm_control/{task}-v0", 2)
    environment.reset(0)
    for _ in range(30):
        step = environment.step(environment.spaces.action.sample(2))
        ours = REWARDS[f"skillstack/{task.replace('-', '_')}"](None, None, step.outcome)
        assert ours == pytest.approx(step.reward.numpy(), abs=1e-4)
