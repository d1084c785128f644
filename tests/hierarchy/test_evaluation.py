import pytest
from gymnasium.vector import AutoresetMode

from skillstack import Hierarchy, SkillstackError, Trainer, evaluate
from tests.environments import clocks
from tests.parts import level


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_short_episodes_are_not_favoured(mode):
    environment = clocks({"length": 2, "success_at": 1}, {"length": 20, "success_at": 0}, mode=mode)
    assert evaluate(Hierarchy(environment.spaces, {"only": level()}), environment, 6) == {
        "episodes": 6,
        "return_mean": 11,
        "return_std": 9,
        "length_mean": 11,
        "success_rate": 0.5,
        "termination_rate": 0,
    }


def test_endless_episodes_are_cut_and_nothing_is_stored():
    environment = clocks({"length": -1})
    stack = Hierarchy(environment.spaces, {"only": level()})
    figures = evaluate(stack, environment, 1, max_steps=7)
    assert figures["length_mean"] == 7
    assert "success_rate" not in figures
    assert len(stack.top.replay) == 0


def test_a_trainer_whose_episodes_an_evaluation_has_reset_refuses_to_go_on():
    environment = clocks({"length": 5})
    trainer = Trainer(Hierarchy(environment.spaces, {"only": level()}), environment)
    trainer.run(3)
    evaluate(trainer.stack, environment, 1)
    with pytest.raises(SkillstackError, match="Evaluate in a second one"):
        trainer.step()
