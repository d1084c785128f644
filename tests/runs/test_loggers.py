"""With the real clients, offline."""

import shutil
import sys

import pytest
from hydra.core.config_store import ConfigStore

from skillstack.runs.logs.scalars import read_curves
from skillstack.runs.store.folder import RunFolder
from tests.command_line import QUICK, refusal, train

METRIC = "evaluation/coverage"


@pytest.fixture(autouse=True)
def _offline(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The benchmarks import TorchRL's trainers, which add a config group of this name to Hydra.
    monkeypatch.delitem(ConfigStore.instance().repo, "logger", raising=False)
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    for name in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"WANDB_{name}_DIR", str(tmp_path))
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path / 'mlflow.db'}")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "")  # so that what MLflow sets is undone


def logged_in_two_parts(run, logger):
    """What TensorBoard has of METRIC. The second command does not name the logger."""
    train(run, *QUICK, f"logger={logger}", "evaluation.count=1", "steps=32")
    train(run, "steps=64")
    steps, values = read_curves(RunFolder(run))[METRIC]
    assert steps.tolist() == [32, 64]
    return list(zip(steps.tolist(), values.tolist(), strict=True))


def test_csv_goes_on_from_the_checkpoint(tmp_path):
    expected = logged_in_two_parts(tmp_path / "run", "csv")
    shutil.rmtree(RunFolder(tmp_path / "run").checkpoint().path)  # as if it had been killed
    train(tmp_path / "run", "steps=64")
    lines = (tmp_path / f"run/csv/scalars/{METRIC}.csv").read_text().splitlines()
    assert [tuple(map(float, line.split(","))) for line in lines] == expected
    assert "seed: 0" in (tmp_path / "run/csv/texts/hparams0.txt").read_text()
    assert (tmp_path / "run/csv/plots/64.png").stat().st_size > 5000


def test_mlflow_has_one_run_with_the_config_and_the_plots(tmp_path):
    expected = logged_in_two_parts(tmp_path / "run", "mlflow")
    client = sys.modules["mlflow"].MlflowClient()
    (run,) = client.search_runs([client.get_experiment_by_name("skillstack").experiment_id])
    assert [
        (x.step, x.value) for x in client.get_metric_history(run.info.run_id, METRIC)
    ] == expected
    assert run.data.params["env.id"] == "skillstack/PointMass-v0" and run.info.status == "FINISHED"
    assert len(client.list_artifacts(run.info.run_id, "plots")) == 2


def test_wandb_has_one_id_with_the_config_and_the_plots(tmp_path, monkeypatch):
    import wandb

    seen, finish = [], wandb.Run.finish

    def noting(run):
        summary = dict(run.summary)
        seen.append((run.id, run.config["steps"], summary["evaluation/step"], summary[METRIC]))
        finish(run)

    monkeypatch.setattr(wandb.Run, "finish", noting)
    expected = logged_in_two_parts(tmp_path / "run", "wandb")
    wandb.teardown()
    assert seen == [(seen[0][0], step, step, value) for step, value in expected]
    assert len(list(tmp_path.glob("run/wandb/wandb/offline-*/files/media/images/*/*.png"))) == 2


@pytest.mark.parametrize("blocked", ["csv/texts", "csv/plots"])
def test_a_logger_that_fails_stops_no_training(blocked, tmp_path, capsys):
    train(run := tmp_path / "run", *QUICK, "steps=8")
    (run / "csv").mkdir(), (run / blocked).touch()
    train(run, "logger=csv", "evaluation.count=2", "steps=64")
    assert capsys.readouterr().err.count("logger=csv has failed") == 1
    assert read_curves(RunFolder(run))[METRIC].steps.tolist() == [32, 64]


def test_a_missing_or_unknown_logger_is_refused_before_training(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "wandb", None)
    assert "'wandb' extra" in refusal("train", *QUICK, "run_dir=run", "logger=wandb")
    assert "mlflow" in refusal("train", *QUICK, "run_dir=run", "logger=neptune")
    assert not (tmp_path / "run").exists()


def test_mlflow_takes_any_key_and_gets_no_step_twice_after_a_crash(tmp_path):
    robot = ["experiment=robot_skills", "env.num_envs=2", "env.kwargs.stiffness={front_*_knee:40}"]
    watched = ["evaluation.episodes=1", "evaluation.max_steps=1", "evaluation.count=2"]
    train(run := tmp_path / "run", *robot, *watched, "logger=mlflow", "steps=8")
    shutil.rmtree(run / "checkpoints/8")  # as if it had been killed before that save
    train(run, "steps=16", "evaluation.count=4")
    client = sys.modules["mlflow"].MlflowClient()
    logged = client.get_run((run / "mlflow/run_id.txt").read_text())
    assert [x.step for x in client.get_metric_history(logged.info.run_id, METRIC)] == [4, 8, 12, 16]
    assert logged.data.params["env.kwargs.stiffness.front__2a__knee"] == "40"
