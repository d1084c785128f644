"""The examples whose results the manual describes."""

import ast
import json
import re
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import skillstack
from skillstack.runs.logs.scalars import read_curves
from skillstack.runs.store.folder import RunFolder
from tests.command_line import ROOT, train
from tests.docs.pages import blocks, commands, run, run_briefly

SHORTER = {"steps=2400": "steps=80", "n_steps=256": "n_steps=64", "learn(2048": "learn(64"}
SHORTER |= {"ss.TDMPC2,": "ss.TDMPC2, warmup_steps=40,", "ss.DADS,": "ss.DADS, updates_per_step=1,"}


def test_the_readmes_program_runs():
    (program,), names = blocks("python", "README.md"), {}
    exec(program, names)
    assert np.linalg.norm(names["obs"]["position"]) > 4


def test_the_arms_and_the_models_programs_run():
    exec(blocks("python", "docs/arms.md")[0], arm := {})
    assert arm["obs"]["position"] == pytest.approx((arm["low"] + arm["high"]) / 2, abs=0.02)
    exec(blocks("python", "docs/pretraining.md")[1], model := {})
    assert model["future"]["position"].shape == (1, 20, 2)


def test_the_packaged_skills_go_far_in_every_direction_and_stay_on_their_feet(capsys):
    run("skillstack eval skillstack/ant_skills --json")
    figures = json.loads(capsys.readouterr().out)
    assert figures["worst_sector_distance"] > 6 and figures["flipped_rate"] < 0.1


def test_the_packaged_skills_reach_goals(capsys):
    training, evaluation = "skillstack train experiment=ant_goals", "skillstack eval runs/ant_goals"
    run(training)
    run(evaluation, "--json", "--episodes", "16")
    assert json.loads(capsys.readouterr().out.splitlines()[-1])["success_rate"] > 0.8


def test_the_example_config_puts_sac_above_frozen_skills(early_updates):
    Path("configs/experiment").mkdir(parents=True)
    Path("configs/experiment/my_task.yaml").write_text(*blocks("yaml", "docs/stacks.md"))
    run(commands("docs/stacks.md")[0], "steps=320", "evaluation.count=0")
    task, skill = skillstack.load("runs/my_task").stack.levels.values()
    assert isinstance(task.learner, skillstack.SAC) and task.age == 320 and skill.frozen


def test_the_exported_ant_walks():
    run(*commands("docs/export.md"))
    (program,), names = blocks("python", "docs/export.md"), {}
    exec(program, names)
    assert np.linalg.norm(names["obs"]["position"]) > 3


def test_the_example_objective_and_learner_learn():
    Path("my_parts.py").write_text(blocks("python", "docs/extending.md")[1])
    env, distances = gymnasium.make("skillstack/PointMass-v0"), []
    for steps in (["steps=0"], []):
        run(commands("docs/extending.md")[2], "evaluation.count=0", *steps)
        policy, (observation, _) = skillstack.load("runs/imitator", trust=True), env.reset(seed=0)
        for _ in range(50):
            observation, *_ = env.step(policy.act(observation))
        distances.append(observation["position"][1])
    assert distances[1] > max(distances[0] + 1, 2.5)


@pytest.mark.long_run
def test_the_example_skill_objective_is_short_and_gets_every_metric_and_page(capsys):
    program = blocks("python", "docs/extending.md")[0]
    Path("my_skills.py").write_text(program)
    training, comparing, _ = commands("docs/extending.md")
    run(training, "evaluation.count=0")
    assert "skillstack eval runs/mine --trust" in capsys.readouterr().out
    assert read_curves(RunFolder("runs/mine"))["skill/mine/raw_reward"].values[-1] > 0
    run(comparing, "--json")
    (method,) = json.loads(capsys.readouterr().out.splitlines()[-1])["methods"]
    assert len(program.splitlines()) < 40 and method["name"] == "mine"
    assert method["metrics"]["coverage"]["value"] > 40
    run("skillstack play runs/mine --trust --no-video")
    assert "change in position" in Path("runs/mine/play/explorer.html").read_text()


def test_the_example_costs_join_a_trained_planner(early_updates, capsys):
    shutil.copy(ROOT / "docs/my_costs.py", ".")
    *fitting, costing, evaluating = commands("docs/planning.md")
    for command in fitting:
        run(command, "steps=60", "env.num_envs=2", "evaluation.count=0")
    run(costing)
    run(evaluating, "--episodes", "1", "--max-steps", "6")
    fitted, careful = (
        skillstack.load(f"runs/{x}", trust=True).stack.top
        for x in ("ant_latent_planner", "careful")
    )
    assert list(careful.learner.costs) == ["disc"] and "success_rate" in capsys.readouterr().out
    assert careful.model.network[-1].weight.equal(fitted.model.network[-1].weight)


@pytest.mark.long_run
def test_a_stack_can_be_built_in_plain_python(capsys):
    program, _ = blocks("python", "docs/stacks.md")
    exec(program, {})
    figures = ast.literal_eval(capsys.readouterr().out.splitlines()[-1])
    assert figures["success_rate"] >= 0.5
    assert RunFolder("runs/in_python").checkpoint().env_steps == 2400


@pytest.mark.long_run
def test_stable_baselines3_learns_on_top_of_skills():
    quick = ["steps=20000", "levels.skill.learner.warmup_steps=1000", "evaluation.count=0"]
    train("runs/point_skills", "experiment=skills_sac", "env.id=skillstack/PointMass-v0", *quick)
    (_, program), names = blocks("python", "docs/stacks.md"), {}
    exec(program, names)
    env, model, reached = names["env"], names["model"], 0
    for seed in range(10):
        (observation, _), terminated, truncated = env.reset(seed=seed), False, False
        while not (terminated or truncated):
            action, _ = model.predict(observation, deterministic=True)
            observation, _, terminated, truncated, _ = env.step(action)
        reached += terminated
    assert reached >= 7


def test_a_part_can_be_swapped_and_a_setting_scheduled(early_updates):
    run(commands("docs/stacks.md")[1], "steps=64", "evaluation.count=0")
    skill = RunFolder("runs/four").read_config()["levels"]["skill"]
    assert skill["learner"]["_target_"] == "skillstack.SAC"
    assert skill["command"] == {"_target_": "skillstack.Discrete", "size": 4}
    assert skill["objectives"]["dads"]["std"] == {"start": 6, "end": 2, "steps": 4000}


def test_the_example_regulariser_takes_effect():
    Path("my_losses.py").write_text(*blocks("python", "docs/extras.md"))
    (setting,) = re.findall(r"`'(.*EasyOnTheFirstMotor.*)'`", (ROOT / "docs/extras.md").read_text())
    train("run", "experiment=sac", "env.id=Pendulum-v1", "steps=240", "evaluation.count=0", setting)
    assert "task/learner/mine_loss" in read_curves(RunFolder("run"))


def test_the_tutorial_and_the_long_examples_run_for_a_few_steps(early_updates):
    """The tests with `long_run` check what they learn."""
    Path("configs/experiment").mkdir(parents=True)
    Path("configs/experiment/my_stack.yaml").write_text(*blocks("yaml", "docs/tutorial.md"))
    Path("my_skills.py").write_text(blocks("python", "docs/extending.md")[0])
    run(commands("docs/extending.md")[0], "steps=1000", "evaluation.count=0")
    for command in [*commands("docs/tutorial.md"), commands("docs/extending.md")[1]]:
        run_briefly(command)
    for program in blocks("python", "docs/stacks.md") + blocks("python", "docs/tutorial.md"):
        exec(re.sub("|".join(map(re.escape, SHORTER)), lambda x: SHORTER[x[0]], program), {})
    assert RunFolder("runs/in_python").checkpoint().env_steps == 80


@pytest.mark.long_run
def test_the_tutorial_goes_as_it_says(capsys):
    page = "docs/tutorial.md"
    Path("configs/experiment").mkdir(parents=True)
    Path("configs/experiment/my_stack.yaml").write_text(*blocks("yaml", page))
    printed = []
    for command in commands(page):
        run(command, *["--no-video"] * (" play " in command))
        printed += [capsys.readouterr().out]
    skills, planned = (dict(map(str.split, printed[n].splitlines())) for n in (1, 4))
    shown = dict(map(str.split, blocks("text", page)[0].splitlines()))
    assert skills.keys() == shown.keys() and skills["sectors"] == shown["sectors"]
    assert float(skills["distance_mean"]) == pytest.approx(float(shown["distance_mean"]), rel=0.25)
    assert float(planned["success_rate"]) > 0.9
    assert min(map(float, re.findall(r"\| 1 +\| (\S+)", printed[-1]))) > 0.9
    exec(*blocks("python", page), {})
    assert capsys.readouterr().out == "True\n"

    reference = (ROOT / "docs/reference/metrics.md").read_text()
    logged = [
        tag for x in ("point_skills", "my_stack") for tag in read_curves(RunFolder(f"runs/{x}"))
    ]
    assert [tag for tag in logged if f"{tag.split('/')[-1]}`" not in reference] == []


@pytest.mark.parametrize("page", ["README.md", "CONTRIBUTING.md"])
def test_links_lead_somewhere(page):
    """Building the site checks the other pages'."""
    names = re.findall(r"\]\((?!http)([^)#]+)", (ROOT / page).read_text())
    assert names and [name for name in names if not (ROOT / name).exists()] == []
