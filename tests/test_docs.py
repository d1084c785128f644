import re
import shlex

import pytest

from skillstack.commands.cli import main
from skillstack.runs.folder import RunFolder
from tests.command_line import ROOT, train

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language, page):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_readmes_program_runs():
    train("runs/ant_skills", "steps=0")
    (program,), names = blocks("python", "README.md"), {}
    exec(program, names)
    assert names["obs"] in names["env"].observation_space


def test_a_stack_can_be_built_in_plain_python(capsys):
    program, _ = blocks("python", "docs/usage.md")
    exec(program, {})
    assert "success_rate" in capsys.readouterr().out


def test_stable_baselines3_learns_on_top_of_skills():
    quick = ["steps=20000", "levels.skill.learner.warmup_steps=1000", "evaluation.count=0"]
    train("runs/point_skills", "experiment=skills_sac", "env.id=skillstack/PointMass-v0", *quick)
    (_, program), names = blocks("python", "docs/usage.md"), {}
    exec(program, names)
    env, model, reached = names["env"], names["model"], 0
    for seed in range(10):
        (observation, _), terminated, truncated = env.reset(seed=seed), False, False
        while not (terminated or truncated):
            action, _ = model.predict(observation, deterministic=True)
            observation, _, terminated, truncated, _ = env.step(action)
        reached += terminated
    assert reached >= 7


def test_a_part_can_be_swapped_and_a_setting_scheduled():
    (command,) = blocks("sh", "docs/usage.md")
    main([*shlex.split(command.replace("\\\n", ""))[1:], "steps=16", "evaluation.count=0"])
    skill = RunFolder("runs/four").read_config()["levels"]["skill"]
    assert skill["learner"]["_target_"] == "skillstack.SAC"
    assert skill["command"] == {"_target_": "skillstack.Discrete", "size": 4}
    assert skill["objectives"]["dads"]["std"] == {"start": 6, "end": 2, "steps": 4000}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
