import inspect

import pytest
from hydra import compose, initialize_config_module
from hydra.utils import instantiate
from omegaconf import OmegaConf

import skillstack


def packaged(name):
    with initialize_config_module("skillstack.configs", version_base="1.3"):
        return OmegaConf.select(compose(name), name.split("/")[0])


def defaults(constructor):
    parameters = inspect.signature(constructor).parameters.values()
    return {
        each.name: list(each.default) if isinstance(each.default, tuple) else each.default
        for each in parameters
        if each.default is not each.empty
    }


@pytest.mark.parametrize(
    "name",
    [f"learner/{name}" for name in ("svg", "tdmpc2", "planner", "compass", "ppo", "sac")]
    + ["learner/multitask_sac", "learner/routes", "learner/pursuit", "dynamics/learned"]
    + [f"regularizer/{name}" for name in ("temporal", "spatial", "action_size")]
    + [f"auxiliary/{name}" for name in ("transition", "reward", "decoder")]
    + ["skill_encoder/learner", "skill_encoder/planner"]
    + ["focus/worst_group", "encoder/shared", "task_encoder/embedding", "gradients/gradnorm"]
    + [f"objective/{name}" for name in ("ase", "deepmimic", "steer", "diayn", "lsd", "csd", "csf")]
    + [f"objective/{name}" for name in ("amp", "dads", "metra", "goal", "task", "track")],
)
def test_a_parts_config_lists_its_constructors_defaults(name):
    part = instantiate(packaged(name), _convert_="all")
    assert part.keywords == defaults(part.func)


def test_the_level_config_lists_the_constructors_defaults():
    of_loading = {"load": None, "frozen": None, "transfer": False}
    assert packaged("level/base") == defaults(skillstack.Level) | of_loading


def test_every_public_name_can_be_imported():
    assert [getattr(skillstack, name).__name__ for name in skillstack.__all__] == skillstack.__all__
