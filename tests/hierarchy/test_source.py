import torch

import skillstack as ss
from skillstack.core.transitions import NO_TRANSITION
from tests.parts import level, stored_rows, tiny_sac, trained


class Logged:
    """A source that is no environment: transitions that were recorded earlier."""

    def __init__(self, level, transitions):
        self.level, self.transitions, self.steps = level, transitions, 0

    def collect(self):
        self.level.store(
            self.transitions[self.steps : self.steps + 8], torch.full([8], NO_TRANSITION)
        )
        self.steps += 8
        return 8

    def check_finite(self):
        pass

    def report(self, has_waited):
        return {}


def test_a_trainer_learns_from_a_source_that_is_no_environment():
    environment = ss.make_environment("Mimic-v0", 16)
    untrained = level(lambda interface: tiny_sac(interface, warmup_steps=10**6))
    recorded = stored_rows(trained(environment, 800, only=untrained).top).exclude("serial")
    stack = ss.Hierarchy(environment.spaces, {"only": level(tiny_sac, discount=0.5)})
    ss.Trainer(stack, Logged(stack.top, recorded)).run(800)
    assert environment.steps == 800 and ss.evaluate(stack, environment, 16)["return_mean"] > 8
