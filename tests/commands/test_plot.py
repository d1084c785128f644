import csv

import numpy as np
import pytest
from PIL import Image

from skillstack.commands.cli import main
from skillstack.reports.curves import Curve, aggregate, curves_figure
from skillstack.runs.logs.scalars import find_runs, read_curves
from skillstack.runs.methods import grouped
from tests.command_line import QUICK, refusal, train


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    for job, (seed, discount) in enumerate([(0, 0.5), (1, 0.5), (0, 0.9)]):
        settings = [f"seed={seed}", f"levels.skill.discount={discount}", "evaluation.count=2"]
        train(folder / str(job), *QUICK, *settings, "steps=64")
    return folder


def test_runs_that_differ_only_by_seed_are_one_group(sweep):
    groups = grouped(find_runs([sweep, sweep / "0"]))
    assert {label: [run.path.name for run in runs] for label, runs in groups.items()} == {
        "discount=0.5": ["0", "1"],
        "discount=0.9": ["2"],
    }
    assert read_curves(find_runs([sweep])[0])["evaluation/distance_mean"].steps.tolist() == [32, 64]


def test_the_mean_and_interval_are_over_the_runs_that_got_that_far():
    curves = [
        Curve(np.array([0, 10]), np.array([0, 2])),
        Curve(np.array([0, 5, 20]), np.array([4, 5, 8])),
    ]
    steps, mean, low, high = aggregate(curves)
    assert (steps.tolist(), mean.tolist()) == ([0, 5, 10, 20], [2, 3, 4, 8])
    assert (low.tolist(), high.tolist()) == ([0, 1, 2, 8], [4, 5, 6, 8])


def test_the_interval_of_many_runs_is_that_of_a_normal_mean():
    values = np.random.default_rng(1).normal(size=100)
    _, _, low, high = aggregate([Curve(np.ones(1), each[None]) for each in values])
    assert (high - low)[0] == pytest.approx(2 * 1.96 * values.std() / 10, rel=0.1)


def test_it_writes_a_picture(sweep, tmp_path):
    main(["plot", str(sweep), "--out", str(tmp_path / "new/curves.png")])
    assert np.asarray(Image.open(tmp_path / "new/curves.png")).std() > 5


def test_it_writes_a_pdf_and_its_data_under_the_users_labels(sweep, tmp_path):
    pdf, data = tmp_path / "curves.pdf", tmp_path / "curves.csv"
    options = f"--out {pdf} --data {data} --label short --label long --metric evaluation/coverage"
    main(["plot", str(sweep), *options.split()])
    assert pdf.read_bytes().startswith(b"%PDF")
    lines = list(csv.DictReader(data.read_text().splitlines()))
    assert [x["method"] + x["step"] for x in lines] == ["short32", "short64", "long32", "long64"]
    logged = [read_curves(run)["evaluation/coverage"].values[-1] for run in find_runs([sweep])]
    assert float(lines[1]["mean"]) == np.mean(logged[:2])


def test_names_stay_text(tmp_path):
    name, curve = r"_a $\nonsense{$", Curve(np.arange(2), np.arange(2))
    figure = curves_figure({name: [{name: curve}]}, [name])
    figure.savefig(tmp_path / "curves.png")
    assert figure.legends[0].get_texts()[0].get_text() == f"{name} (1 run)"


def test_mistakes_get_a_message(sweep, tmp_path):
    assert "No run at" in refusal("plot", sweep, tmp_path / "nowhere")
    assert "'evaluation/sectors'?" in refusal("plot", sweep, "--metric", "evaluation/sector")
    assert "not supported" in refusal("plot", sweep, "--out", tmp_path / "curves.doc")
