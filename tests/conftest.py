import gc
import shutil

import pytest
import torch
from hypothesis import settings

from skillstack.core.randomness import seed_everything
from tests.command_line import QUICK, train

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)  # the models here are too small to gain from more
# Otherwise the collector walks through all of PyTorch's objects again and again.
gc.freeze()
gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def _seed():
    seed_everything(0)


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Retargeted clips neither come from the user's cache nor stay in it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def skills_run(tmp_path_factory):
    """A barely trained `point_skills` run. Tests must leave it as it is."""
    run = tmp_path_factory.mktemp("stored") / "skills"
    train(run, *QUICK)
    return run


@pytest.fixture
def run(skills_run, tmp_path):
    """A copy of that run, somewhere else and under a name with a space."""
    return shutil.copytree(skills_run, tmp_path / "my run")
