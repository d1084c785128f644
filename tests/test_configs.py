import inspect
from importlib.resources import files

import pytest
import yaml
from hydra.utils import instantiate

import skillstack


def packaged(name):
    return yaml.safe_load(files("skillstack.configs").joinpath(f"{name}.yaml").read_text())


def defaults(constructor):
    parameters = inspect.signature(constructor).parameters.values()
    return {
        each.name: list(each.default) if isinstance(each.default, tuple) else each.default
        for each in parameters
        if each.default is not each.empty
    }


@pytest.mark.parametrize(
    "name",
    [f"learner/{name}" for name in ("tdmpc2", "planner", "ppo", "sac", "multitask_sac")]
    + [f"regularizer/{name}" for name in ("temporal", "spatial", "action_size")]
    + [f"auxiliary/{name}" for name in ("transition", "reward", "decoder")]
    + ["focus/worst_group", "encoder/shared", "task_encoder/embedding", "gradients/gradnorm"]
    + [f"objective/{name}" for name in ("amp", "dads", "goal", "task", "track")],
)
def test_a_parts_config_lists_its_constructors_defaults(name):
    part = instantiate(packaged(name), _convert_="all")
    assert part.keywords == defaults(part.func)


def test_the_level_config_lists_the_constructors_defaults():
    assert packaged("level/base") == defaults(skillstack.Level) | {"load": None, "frozen": None}


def test_every_public_name_can_be_imported():
    assert [getattr(skillstack, name).__name__ for name in skillstack.__all__] == skillstack.__all__
