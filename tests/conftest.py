import functools
import gc
import pickle
import shutil

import pytest
import torch
from hydra._internal.core_plugins import importlib_resources_config_source as packaged_configs
from hydra._internal.hydra import Hydra
from hydra.core.config_store import ConfigStore
from hypothesis import settings

import skillstack.configs  # noqa: F401  (it registers the defaults, before a test can patch them)
import tests.environments  # noqa: F401  (it registers them)
from skillstack.commands.composition import PACKAGED
from skillstack.core.randomness import seed_everything
from tests.command_line import QUICK, train

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)  # the models here are too small to gain from more
gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.freeze()  # or the collector walks through all of PyTorch's objects again and again


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`long_run` leaves a test to `make test-all`, but for the cases that `but` names."""
    for item in items:
        if mark := item.get_closest_marker("long_run"):
            case = item.name.partition("[")[2][:-1]
            if case not in mark.kwargs.get("but", ()):
                item.add_marker("slow")


@pytest.fixture(autouse=True)
def _seed():
    seed_everything(0)


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Retargeted clips neither come from the user's cache nor stay in it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _less_of_hydra():
    """Hydra would take a third of the time of a short command. Subprocesses get all of it."""
    source = packaged_configs.ImportlibResourcesConfigSource
    read = source.load_config

    @functools.cache
    def read_once(provider, path, name):
        return pickle.dumps(read(source(provider, f"pkg://{path}"), name))

    @functools.cache
    def registered(path):
        return pickle.dumps(ConfigStore.instance()._load(path))

    def load_config(self, config_path):
        if self.path not in PACKAGED:
            return read(self, config_path)
        return pickle.loads(read_once(self.provider, self.path, config_path))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "load_config", load_config)
        # It copies every registered config for each composition, and then each one that it uses.
        patch.setattr(ConfigStore, "__deepcopy__", lambda self, _: self, raising=False)
        patch.setattr(
            ConfigStore, "load", lambda _, config_path: pickle.loads(registered(config_path))
        )
        # It composes each config an extra time to read hydra.mode, which no test sets.
        patch.setattr(Hydra, "get_mode", lambda *_, **__: None)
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
