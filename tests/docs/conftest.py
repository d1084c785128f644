import pytest

from skillstack.runs.building import start
from skillstack.runs.config.targets import parts
from skillstack.runs.store.folder import RunFolder
from tests.docs.pages import assert_each_has_learned

SOON = {
    **{"warmup_steps": 12, "warmup_decisions": 3, "calibration_steps": 1, "updates_per_step": 0.05},
    **{"rollout_size": 6, "minibatch_size": 6, "epochs": 1},
}


@pytest.fixture
def early_updates(monkeypatch):
    """A command of a few dozen steps then gets as far as its updates, where faults show."""
    completed = start.completed

    def hurried(config):
        config = completed(config)
        for _, part in parts(config["levels"]):
            part |= {key: value for key, value in SOON.items() if part.get(key)}
        return config

    monkeypatch.setattr(start, "completed", hurried)


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    assert_each_has_learned(RunFolder(x.parent) for x in tmp_path.rglob("runs/**/config.yaml"))
