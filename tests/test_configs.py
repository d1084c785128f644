"""A setting is declared once, and Python, Hydra and the checks all follow that declaration."""

from dataclasses import dataclass

import numpy as np
import pytest
from hydra import compose, initialize_config_module
from hydra.utils import instantiate
from omegaconf import OmegaConf

import skillstack
from skillstack.core.schedules import Schedule
from skillstack.core.settings import Fraction, Names, Settings, Size, takes_settings
from skillstack.runs.config.defaults import OPTIONS
from skillstack.runs.config.targets import OWN_TARGETS


@dataclass(frozen=True)
class Sizes(Settings):
    width: Size = 8
    hide: Names = ()


@dataclass(frozen=True)
class Rates(Settings):
    rate: Schedule[Fraction] = 0.5


@takes_settings
def part(name, sizes: Sizes, rates: Rates):
    return name, sizes, rates


def test_keywords_go_to_their_dataclasses_as_users_write_them():
    assert part("a") == ("a", Sizes(8, []), Rates(0.5))
    assert part("a", rate=np.float32(1), width=1e2, hide="goal") == (
        "a",
        Sizes(100, ["goal"]),
        Rates(1),
    )
    assert part("a", Sizes(3), rate=0)[1:] == (Sizes(3), Rates(0))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"widht": 1}, "Unknown config key 'widht'. Did you mean 'width'?"),
        ({"width": True}, "width must be a whole number, not True."),
        ({"width": "7"}, "width must be a whole number, not '7'."),
        ({"width": 0}, "width must be greater than or equal to 1, not 0."),
        ({"hide": [0]}, "hide.0 must be a name, not 0."),
        ({"rate": float("nan")}, "rate must be a finite number, not nan."),
        ({"rate": "a"}, "rate must be a number or a mapping or a part or a function, not 'a'."),
        ({"rate": {"start": 1, "end": 0}}, "rate needs steps."),
        ({"rate": {"start": "", "end": 0, "steps": 1}}, "rate.start must be a number, not ''."),
        ({"rate": {"start": 1, "end": 0, "steps": 1, "pow": 2}}, "Unknown config key 'rate.pow'."),
    ],
)  # fmt: skip
def test_a_wrong_value_is_named_with_what_is_wanted(settings, message):
    with pytest.raises(skillstack.SkillstackError) as refusal:
        part("a", **settings)
    assert str(refusal.value) == message


def test_hydra_makes_a_part_with_the_defaults_that_python_has():
    with initialize_config_module("skillstack.configs", version_base="1.3"):
        made = instantiate(OmegaConf.select(compose("learner/svg"), "learner"))
    interface = skillstack.Interface({"body": 2}, skillstack.Box(1))
    ours, theirs = skillstack.SVG(interface), made(interface)
    assert (ours.acting, ours.fitting, ours.updates) == (
        theirs.acting,
        theirs.fitting,
        theirs.updates,
    )


def test_every_part_is_an_option_of_a_config_group_or_a_value_inside_one():
    offered = {f"skillstack.{name}" for options in OPTIONS.values() for name in options.values()}
    values = "Box", "Discrete", "Goals", "Sphere", "MPPI", "GoalDistance"
    assert OWN_TARGETS - offered == {f"skillstack.{name}" for name in values}


def test_every_public_name_can_be_imported():
    assert [getattr(skillstack, name).__name__ for name in skillstack.__all__] == skillstack.__all__
