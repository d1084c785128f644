"""Compiled updates. Most tests run a trace as it is, which needs no compiler."""

import copy
from functools import partial

import pytest
import torch
from torch import nn
from torch.testing import assert_close

import skillstack as ss
import tests.environments  # noqa: F401  (registers them)
from skillstack.core.compilation import cpu, cuda
from skillstack.core.compilation.products import product_rewrites
from skillstack.core.compilation.tracing import Untraceable, as_function, trace
from skillstack.core.compilation.update import CompiledUpdate
from skillstack.core.finite_check import FiniteCheck
from skillstack.core.randomness import seed_everything
from skillstack.levels.pace import Pace
from tests.command_line import train
from tests.parts import LEARNERS, hold_at, level, skill_level, tiny_sac, tiny_svg, tiny_tdmpc2

RAMP = {"start": 5e-3, "end": 0, "steps": 300}


@pytest.fixture
def builds(monkeypatch):
    """The traces that were built."""
    traces = []

    def build(traced, announce):
        traces.append(traced)
        function = as_function(traced.source)
        return lambda inputs: function(*inputs)

    monkeypatch.setattr(cpu, "build", build)
    monkeypatch.setattr(cpu, "has_compiler", lambda: True)
    return traces


def trainer(top, env="skillstack/PointMass-v0", **speed):
    seed_everything(0)
    environment = ss.make_environment(env, 4)
    return ss.Trainer(ss.Hierarchy(environment.spaces, {"only": top}), environment, **speed)


def weights(top, steps=200, **options):
    (training := trainer(top, **options)).run(steps)
    return training.stack.state_dict()


def on_svg(objective, command=ss.Sphere(2), **settings):  # noqa: B008
    objectives = {"own": partial(objective, **settings)}
    return level(partial(tiny_svg, learning_rate=RAMP), objectives=objectives, command=command)


OFTEN = {"updates_per_step": 0.05, "batch_size": 32, "scale": {"start": 2, "end": 1, "steps": 300}}
STACKS = {
    "sac": skill_level(partial(tiny_sac, learning_rate=RAMP)),
    "tdmpc2": skill_level(partial(tiny_tdmpc2, learning_rate=RAMP, window=2)),
    "ppo": skill_level(
        partial(
            ss.PPO,
            rollout_size=32,
            epochs=2,
            minibatches=2,
            target_kl=0.01,
            clip=RAMP | {"end": 0.2},
        )
    ),
    "sac with regularisers": level(
        partial(tiny_sac, regularizers={"a": ss.SpatialSmoothness, "b": ss.TemporalSmoothness})
    ),
    "dads": on_svg(ss.DADS, warmup_steps=150, std={"start": 2, "end": 1, "steps": 300}, **OFTEN),
    "discrete dads": on_svg(ss.DADS, ss.Discrete(3), **OFTEN),
    "metra": on_svg(ss.METRA, **OFTEN),
    "lsd": on_svg(ss.LSD, **OFTEN),
    "csd": on_svg(ss.CSD, **OFTEN),
    "csf": on_svg(ss.CSF, **OFTEN),
    "diayn": on_svg(ss.DIAYN, **OFTEN),
    "goal": on_svg(ss.Goal, ss.Goals([-3, -3], [3, 3])),
}


@pytest.mark.parametrize("name", STACKS)
def test_a_trace_follows_schedules_and_objectives_as_the_update_itself_does(name, builds):
    plain = weights(STACKS[name], compile=False)
    assert not builds
    traced = weights(STACKS[name], compile=True, mixed_precision=False)
    assert 1 <= len(builds) <= 2
    assert_close(traced, plain, atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("name", ["sac", "ppo", "tdmpc2"])
def test_discrete_actions_and_endings_are_traced_too(name, builds):
    top = level(partial(LEARNERS[name], **({"rollout_size": 64} if name == "ppo" else {})))
    both = [
        weights(top, env="CartPole-v1", compile=x, mixed_precision=False) for x in (False, True)
    ]
    assert builds
    assert_close(*both, atol=2e-3, rtol=1e-3)


def test_only_a_run_that_gains_is_compiled(builds):
    training = trainer(level(tiny_svg))
    training.run(200)
    assert not builds
    training.plan(40_000)
    training.step()
    assert len(builds) == 1
    training = trainer(level(tiny_svg), compile=False)
    training.plan(40_000)
    training.run(200)
    assert len(builds) == 1


class Counting(ss.Objective):
    """Its reward changes by a Python attribute, which a trace would miss."""

    def __init__(self, interface):
        super().__init__({})
        self.calls = 0

    def reward(self, batch):
        self.calls += 1
        return self.calls % 3 * batch["action"].sum(-1)


class Branching(Counting):
    compilable = True

    def reward(self, batch):
        return batch["action"].sum(-1) * (1 if batch["action"].mean() > 0 else -1)


class Pure(Counting):
    compilable = True

    def reward(self, batch):
        return batch["action"].sum(-1)


@pytest.mark.parametrize("objective, cause", [(Counting, "compilable"), (Branching, "value")])
def test_a_users_objective_gives_what_it_always_did(objective, cause, builds, capsys):
    top = level(tiny_svg, objectives={"own": objective})
    assert_close(weights(top, compile=True), weights(top, compile=False), atol=0, rtol=0)
    assert not builds and cause in capsys.readouterr().err


def test_it_is_compiled_if_it_says_so_or_the_update_does_not_call_it(builds):
    weights(level(tiny_svg, objectives={"own": Pure}), compile=True)
    weights(level(tiny_sac, objectives={"own": Counting}), compile=True)
    assert len(builds) == 2


def test_a_hook_that_comes_later_is_called_and_a_copy_trains_itself(builds):
    (training := trainer(level(tiny_sac), compile=True)).run(120)
    before, calls = copy.deepcopy(training.stack.state_dict()), []
    twin = copy.deepcopy(training.stack.top.learner)
    twin.update(training.stack.top.replay.sample(64)[0])
    assert_close(training.stack.state_dict(), before, atol=0, rtol=0)
    assert not torch.equal(twin.log_temperature, training.stack.top.learner.log_temperature)
    training.stack.top.learner.critics.register_forward_hook(lambda *_: calls.append(1))
    training.run(8)
    assert calls


def test_a_gradient_that_is_not_finite_stops_the_run_and_changes_no_weight(builds):
    (training := trainer(level(tiny_sac), compile=True)).run(120)
    learner, batch = training.stack.top.learner, training.stack.top.replay.sample(64)[0]
    before = copy.deepcopy(learner.critics.state_dict())
    batch["action"][0] = torch.nan
    with pytest.raises(ss.SkillstackError, match="gradient of the critics"):
        learner.update(batch)
    assert_close(learner.critics.state_dict(), before, atol=0, rtol=0)


def test_tracing_leaves_tensors_and_random_streams_as_they_were():
    state, stream = torch.zeros(3), torch.get_rng_state()
    traced = trace(lambda: [state[1:].add_(torch.rand(2)) * torch.tensor(2.0).add_(1)], {})
    assert not state.any() and torch.equal(torch.get_rng_state(), stream)
    function = as_function(traced.source)
    for _ in range(2):
        assert_close(function(*traced.inputs)[0], 3 * state[1:])
    with pytest.raises(Untraceable):
        trace(lambda: [state[state > 0]], {})


@pytest.mark.parametrize("exact_forward", [False, True])
def test_bfloat16_rounds_only_large_products(exact_forward):
    wide, head, inputs = nn.Linear(128, 128), nn.Linear(128, 1), torch.randn(128, 128)

    def results():
        return [
            wide(inputs),
            head(inputs),
            *torch.autograd.grad(wide(inputs).square().sum(), wide.weight),
        ]

    traced = trace(results, product_rewrites(inputs.device, True, exact_forward))
    pairs = zip(as_function(traced.source)(*traced.inputs), results(), strict=True)
    errors = [((ours - exact).norm() / exact.norm()).item() for ours, exact in pairs]
    assert [error < 1e-5 for error in errors] == [exact_forward, True, False]
    assert max(errors) < 1e-2


def test_one_trace_draws_every_pair_of_many_heads():
    model = trainer(level(partial(tiny_tdmpc2, q_heads=5)), "Mimic-v0").stack.top.learner.model
    for index, head in enumerate(model.q):
        hold_at(head, model.two_hot, float(index))
    traced = trace(
        lambda: [model.q_pair(torch.rand(1, 16), torch.zeros(1, 1), torch.zeros(1, 0))], {}
    )
    draw = partial(as_function(traced.source), *traced.inputs)
    pairs = {frozenset(draw()[0].round().flatten().tolist()) for _ in range(100)}
    assert [len(pair) for pair in pairs] == [2] * 10


def test_the_gpus_path_takes_a_trace_as_one_graph(monkeypatch):
    monkeypatch.setattr(
        torch, "compile", partial(torch.compile, backend=lambda graph, *_, **__: graph)
    )
    monkeypatch.setattr(cpu, "build", partial(cuda.build, graphs=False))
    both = [weights(level(tiny_sac), compile=x, mixed_precision=False) for x in (False, True)]
    assert_close(*both, atol=2e-3, rtol=1e-3)


def test_a_failure_of_the_gpus_compiler_costs_only_speed(monkeypatch, capsys):
    def backend(*_, **__):
        raise AssertionError("no kernel")

    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=backend))
    monkeypatch.setattr(cpu, "build", partial(cuda.build, graphs=False))
    both = [weights(level(tiny_sac), compile=x, mixed_precision=False) for x in (False, True)]
    assert_close(*both, atol=0, rtol=0)
    assert "the compiler failed" in capsys.readouterr().err


def test_a_broken_compiler_costs_only_speed(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("CXX", "no-such-compiler")
    plain = weights(level(tiny_sac), compile=False)
    (training := trainer(level(tiny_sac))).plan(10**6)
    assert not isinstance(training.stack.top.learner.update, CompiledUpdate)
    monkeypatch.setattr(cpu.sys, "executable", "false")
    assert_close(weights(level(tiny_sac), compile=True), plain, atol=0, rtol=0)
    assert "the compiler failed" in capsys.readouterr().err


@pytest.mark.skipif(not cpu.has_compiler(), reason="needs a C++ compiler")
def test_a_compiled_run_learns_resumes_bit_for_bit_and_shares_its_cache(tmp_path, capsys):
    settings = [
        "experiment=sac",
        "env.id=tests.environments:Mimic-v0",
        "compile=true",
        "evaluation.count=0",
    ]
    settings += ["levels.task.discount=0.5", "levels.task.learner.warmup_steps=100"]
    train(tmp_path / "whole", *settings, "steps=1200")
    train(tmp_path / "halves", *settings, "steps=1102")
    train(tmp_path / "halves", *settings, "steps=1200")
    train(tmp_path / "seed", *settings, "steps=120", "seed=1")
    said = capsys.readouterr().err
    assert said.count("Compiling") == 1 and "uncompiled" not in said
    whole, halves = (ss.load(tmp_path / name).stack for name in ("whole", "halves"))
    assert_close(halves.state_dict(), whole.state_dict(), atol=0, rtol=0)
    assert ss.evaluate(whole, ss.make_environment("Mimic-v0", 4), 8)["return_mean"] > 8


@pytest.mark.long_run
@pytest.mark.parametrize("name", ["SVG", "TDMPC2", "SAC", "PPO"])
def test_the_compiler_gives_what_the_update_itself_does_at_the_default_sizes(name, capsys):
    early = (
        {"rollout_size": 256, "epochs": 2}
        if name == "PPO"
        else {"warmup_steps": 292, "updates_per_step": 0.25}
    )
    top = skill_level(partial(getattr(ss, name), learning_rate=1e-4, **early))
    both = [weights(top, 300, compile=x, mixed_precision=False) for x in (False, True)]
    assert "uncompiled" not in capsys.readouterr().err
    assert_close(*both, atol=1e-4, rtol=1e-3)


def test_updates_come_in_groups_once_the_wait_is_a_small_share_of_the_run():
    pace = Pace(0.5, group=8)
    due = [pace.advance(2) for _ in range(10_000)]
    assert due[:100] == [1] * 100 and set(due[-100:]) == {0, 8}
    assert 10_000 - 8 < sum(due) <= 10_000
    resumed = Pace(0.5, group=8)
    resumed.load_training_state(pace.training_state())
    assert [resumed.advance(2) for _ in range(20)] == [pace.advance(2) for _ in range(20)]


def test_a_check_that_failed_on_a_device_raises_later():
    finite_check = FiniteCheck("Too late.")
    finite_check.raise_if_failed()
    finite_check.failed.fill_(1)
    with pytest.raises(ss.SkillstackError, match="Too late"):
        finite_check.raise_if_failed()
