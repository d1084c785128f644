from functools import partial

import pytest
import torch
from skillstack.core.acceleration import Acceleration
from torch.testing import assert_close

import tests.environments  # noqa: F401  (registers them)
from skillstack import Hierarchy, SkillstackError, Trainer, evaluate, make_environment
from skillstack.core.finite_check import FiniteCheck
from tests.parts import hold_at, level, tiny_tdmpc2, trained


def test_it_learns_in_mixed_precision_with_weights_in_full():
    environment = make_environment("Mimic-v0", 4)
    stack = Hierarchy(environment.spaces, {"only": level(tiny_tdmpc2, discount=0.5)})
    stack.accelerate(Acceleration(mixed_precision=True, replay_on_device=True))
    types = set()
    stack.top.learner.model.reward.register_forward_hook(lambda *x: types.add(x[2].dtype))
    Trainer(stack, environment).run(1000)
    assert evaluate(stack, environment, 8)["return_mean"] > 8
    assert types == {torch.bfloat16} and {x.dtype for x in stack.parameters()} == {torch.float32}


def test_the_heavy_methods_compile_as_whole_graphs_with_the_same_results(monkeypatch):
    stack = trained(
        make_environment("Mimic-v0", 4), 120, only=level(partial(tiny_tdmpc2, window=2))
    )
    learner, batch = stack.top.learner, stack.top.replay.sample(8, 2)
    latent, command = torch.rand(8, 16), torch.zeros(8, 0)
    actions = torch.rand(2, 8, 3, 1)

    def results():
        torch.manual_seed(0)
        values = learner.prior_value(latent, command)
        return (
            learner.model_losses(batch),
            values,
            learner.imagined_return(latent, command, actions),
        )

    eager = results()
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend="eager", fullgraph=True))
    stack.accelerate(Acceleration(compile=True))
    assert_close(results(), eager)


def test_every_function_is_compiled_however_many_a_stack_has(monkeypatch):
    graphs = []

    def backend(graph, _):
        graphs.append(graph)
        return graph

    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=backend))
    functions = [torch.nn.Linear(1, size).forward for size in range(1, 13)]
    for function in functions:
        Acceleration(compile=True)(function, torch.device("cpu"))(torch.ones(1))
    assert len(graphs) == len(functions) > torch._dynamo.config.recompile_limit


def test_drawing_two_of_many_heads_compiles_once():
    graphs, stack = (
        [],
        trained(make_environment("Mimic-v0"), 0, only=level(partial(tiny_tdmpc2, q_heads=5))),
    )
    model = stack.top.learner.model
    for index, head in enumerate(model.q):
        hold_at(head, model.two_hot, float(index))
    compiled = torch.compile(
        model.q_pair, backend=lambda graph, _: graphs.append(graph) or graph, fullgraph=True
    )
    inputs = torch.rand(1, 16), torch.zeros(1, 1), torch.zeros(1, 0)
    pairs = {frozenset(compiled(*inputs).round().flatten().tolist()) for _ in range(100)}
    assert len(graphs) == 1 and [len(pair) for pair in pairs] == [2] * 10


def test_an_alarm_that_was_set_on_a_device_rings_later():
    finite_check = FiniteCheck("Too late.")
    finite_check.raise_if_failed()
    finite_check.failed.fill_(1)
    with pytest.raises(SkillstackError, match="Too late"):
        finite_check.raise_if_failed()
