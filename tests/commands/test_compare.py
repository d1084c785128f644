import csv
import json
import shutil

import numpy as np
import pytest
from scipy import stats

from skillstack.commands.cli import main
from skillstack.reports.curves import Curve, write_curves
from skillstack.reports.statistics import estimate
from skillstack.reports.tables import Table, as_latex, as_markdown
from skillstack.runs.methods import grouped, method_names
from skillstack.runs.store.folder import RunFolder
from tests.command_line import QUICK, refusal, train
from tests.robots.files import written

POINT = "env.id=skillstack/PointMass-v0", "env.num_envs=4", "evaluation.count=0", "steps=8"


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    for job, (method, seed) in enumerate([("diayn", 0), ("diayn", 1), ("lsd", 0), ("dads", 0)]):
        settings = f"method={method}", f"seed={seed}", "evaluation.episodes=4"
        train(folder / str(job), "experiment=ant_coverage", *POINT, *settings)
    return folder


def printed(capsys, *arguments):
    capsys.readouterr()
    main(list(map(str, arguments)))
    return capsys.readouterr().out


def test_its_figures_are_those_of_eval_in_every_format(sweep, capsys):
    values = [
        json.loads(printed(capsys, "eval", sweep / x, "--json"))["distance_mean"] for x in "01"
    ]
    methods = json.loads(printed(capsys, "compare", sweep, "--json"))["methods"]
    assert [(x["name"], len(x["runs"])) for x in methods] == [("diayn", 2), ("lsd", 1), ("dads", 1)]
    expected = {"value": np.mean(values), "low": min(values), "high": max(values), "values": values}
    assert methods[0]["metrics"]["distance_mean"] == expected
    first = next(csv.DictReader(printed(capsys, "compare", sweep, "--format=csv").splitlines()))
    assert float(first["distance_mean_high"]) == max(values) and "coverage" in first


def test_the_interquartile_mean_by_hand_and_its_interval_beside_scipys():
    assert estimate(np.array([100, 1, 2, 4, 3, -50, 0, 6.0]), "iqm").value == 2.5
    values = np.random.default_rng(0).exponential(size=40)
    theirs = stats.bootstrap(
        [values], lambda x, axis: stats.trim_mean(x, 0.25, axis), method="percentile", rng=0
    )
    assert estimate(values, "iqm")[1:] == pytest.approx(theirs.confidence_interval, rel=0.05)


def test_a_users_names_stay_text():
    runs = {"a": {"top_speed": 1234.5}, "b": {"top_speed": 1000.5}}
    table = Table({r"[a|b] 5% \x <i>": runs, "none": {"c": {}}}, ["top_speed"], "mean")
    assert r"| [a\|b] 5% \\x \<i> | 2      | 1118 [1000, 1234] |" in as_markdown(table)
    assert [" ".join(line.split()) for line in as_latex(table).splitlines()[3:7]] == [
        r"method & runs & top\_speed \\",
        r"\midrule",
        r"{}[a\textbar{}b] 5\% \textbackslash{}x \ensuremath{<}i\ensuremath{>} & 2 & 1118 [1000, 1234] \\",  # noqa: E501
        r"none & 1 & \\",
    ]


def test_names_leave_out_what_follows_from_the_learner():
    def method(learner, rate, **more):
        own = {"_target_": f"skillstack.{learner}", "rate": rate, **more}
        shared = {"objectives": "dads", "levels.x.objectives.dads.rate": "1"}
        return shared | {f"levels.x.learner.{key}": value for key, value in own.items()}

    methods = [method("PPO", "1", clip="2"), method("PPO", "2", clip="2"), method("SAC", "3")]
    assert method_names(methods) == ["PPO, learner.rate=1", "PPO, learner.rate=2", "SAC"]
    assert method_names(methods[:1]) == ["dads"]


def test_runs_of_other_lengths_are_other_methods_and_repeated_seeds_get_a_warning(tmp_path, capsys):
    for name, steps in [("a", 8), ("b", 8), ("c", 16)]:
        train(tmp_path / name, "experiment=ppo", *POINT, f"steps={steps}")
    capsys.readouterr()
    main(["compare", str(tmp_path), "--episodes=1"])
    out, err = capsys.readouterr()
    assert "| steps=8  | 2 " in out and "return_mean" in out and "steps=8 repeat a seed" in err


def test_mistakes_get_a_message(sweep):
    assert "order: diayn; lsd; dads" in refusal("compare", sweep, "--label", "one")
    assert "'coverage'?" in refusal("compare", sweep / "0", "--metric", "covrage")
    assert "No run at" in refusal("compare", sweep / "nowhere")


def test_another_method_does_not_resume_a_run(sweep):
    again = "train", "experiment=ant_coverage", *POINT, f"run_dir={sweep / '0'}"
    assert "levels.skill.objectives.csf" in refusal(*again, "method=csf")


@pytest.mark.parametrize(("method", "key"), [("dads", "features"), ("csd", "observations")])
def test_push_coverage_gives_any_method_the_chosen_groups(method, key, tmp_path):
    command = "experiment=push_coverage", f"method={method}", "steps=0", "env.num_envs=2"
    for more, groups in [([], ["position"]), (["features=[body]"], ["body"])]:
        train(run := tmp_path / groups[0], *command, *more)
        assert RunFolder(run).read_config()["levels"]["skill"]["objectives"][method][key] == groups


def test_single_runs_promise_no_intervals(sweep, capsys):
    assert "no intervals" in printed(capsys, "compare", sweep / "2", sweep / "3", "--max-steps", 2)


def groups_of(*runs):
    methods = grouped(map(RunFolder, runs))
    return {name: [each.path.name for each in own] for name, own in methods.items()}


def test_a_planner_is_known_by_how_its_skills_were_trained(tmp_path):
    for name, steps, seed in [("a", 16, 0), ("b", 16, 1), ("c", 0, 2)]:
        train(skills := tmp_path / f"skills_{name}", *QUICK, f"steps={steps}", f"seed={seed}")
        goals = "experiment=ant_goals", "env.id=skillstack/PointGoal-v0", f"seed={seed}"
        train(tmp_path / name, *goals, f"levels.skill.load={skills}")
        shutil.rmtree(skills)
    found = groups_of(*(tmp_path / x for x in "abc"))
    assert list(found.values()) == [["a", "b"], ["c"]] and "skills_c" in list(found)[1]


def test_robots_and_mazes_are_known_by_their_content(tmp_path):
    maze = tmp_path / "maze.txt"
    for seed, text in enumerate(["S.G", "S.G\n", "S..G"]):
        robot, own = written(tmp_path, name=f"{seed}/robot.xml"), [f"seed={seed}", "steps=0"]
        skills = tmp_path / f"skills{seed}"
        train(skills, "experiment=robot_skills", f"robot={robot}", "env.num_envs=1", *own)
        maze.write_text(text)
        above = "experiment=robot_maze", f"maze={maze}", f"levels.skill.load={skills}"
        train(tmp_path / "abc"[seed], *above, "env.num_envs=1", *own)
    found = groups_of(*(tmp_path / x for x in "abc"))
    assert found == {f"maze={maze}": ["a", "b"], f"maze={maze} #2": ["c"]}


def test_runs_that_are_measured_otherwise_or_are_unfinished_are_other_methods(tmp_path):
    for seed, size in enumerate([1, 1.0, 0.5, 1]):
        settings = f"seed={seed}", f"evaluation.cell_size={size}"
        train(tmp_path / str(seed), "experiment=coverage", *POINT, *settings)
    shutil.rmtree(tmp_path / "3/checkpoints/8")
    assert list(groups_of(*sorted(tmp_path.iterdir())).values()) == [["0", "1"], ["2"], ["3"]]


@pytest.mark.parametrize("label", ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1"])
def test_a_label_is_no_formula_in_a_spreadsheet(label, sweep, tmp_path, capsys):
    table = printed(
        capsys, "compare", sweep / "0", "--format=csv", f"--label={label}", "--max-steps=1"
    )
    curve = Curve(np.array([1]), np.array([-2.0]))
    write_curves({label: [{label: curve}]}, [label], "mean", tmp_path / "a.csv")
    _, row = csv.reader((tmp_path / "a.csv").read_text().splitlines())
    assert row[:4] == [f"'{label}", f"'{label}", "1", "-2.0"]
    assert list(csv.reader(table.splitlines()))[1][0] == f"'{label}"
