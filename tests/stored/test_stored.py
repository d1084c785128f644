import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from skillstack.runs.checkpoint import FORMAT_VERSION
from skillstack.runs.folder import RunFolder
from tests.command_line import train
from tests.stored.make import COMMANDS, actions, settings


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_run_acts_as_it_did_and_resumes_with_its_replay(version, name, tmp_path):
    run = shutil.copytree(Path(__file__).parent / f"format_{version}" / name, tmp_path / name)
    np.testing.assert_allclose(
        actions(run), json.loads((run / "actions.json").read_text()), atol=1e-4
    )
    train(run, *settings(name), "steps=100")
    checkpoint = RunFolder(run).checkpoint()
    state = checkpoint.training_state()["stack"]
    assert checkpoint.env_steps >= 100
    if name not in ("given_reward", "compass"):  # whose levels are all frozen
        assert max(each["written"] for key, each in state.items() if key.endswith("replay")) >= 100
