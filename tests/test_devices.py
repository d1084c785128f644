"""The same code on another device. Without a GPU, `meta` tensors show what is left behind."""

import traceback
from functools import partial

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from skillstack import (
    AMP,
    DADS,
    METRA,
    TDMPC2,
    Discrete,
    Goal,
    Goals,
    GradNorm,
    LearnerEncoder,
    MultiTaskSAC,
    PCGrad,
    Planner,
    RewardLoss,
    SharedEncoder,
    SpatialSmoothness,
    Sphere,
    TaskEncoder,
    make_environment,
)
from tests.parts import level, skill_level, tiny_ppo, tiny_sac, tiny_svg, tiny_tdmpc2, trained

# These work on meta tensors, but on CUDA they read a status back or make a blocking copy.
WAITING = {getattr(torch.linalg, name) for name in ("eigh", "eigvalsh", "svd", "svdvals", "inv")}
WAITING |= {torch.Tensor.new_tensor, torch.quantile, torch.Tensor.quantile}


class OneDevice(TorchFunctionMode):
    """Refuses, as CUDA would, to mix devices. Meta tensors have no values, so anything that would
    wait for a GPU to read one fails too. Only the fit of a skill objective may call `eigh`."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function is torch.Tensor.to:
            return function(*args, **kwargs or {})
        if function in WAITING:
            callers = {frame.name for frame in traceback.extract_stack()}
            assert function is torch.linalg.eigh and "fit" in callers, function
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        if function in (torch.Tensor.__getitem__, torch.Tensor.__setitem__) and args[0].is_meta:
            index = args[1] if isinstance(args[1], tuple) else (args[1],)
            assert not any(isinstance(each, list) for each in index), "a list is copied"
        if function in (torch.tensor, torch.as_tensor):
            assert str((kwargs or {}).get("device")) != "meta", "a blocking copy"
        assert len({each.device for each in tensors if each.ndim}) < 2, function
        return None if function is torch._fused_adam_ else function(*args, **kwargs or {})


def are_meta(metrics):
    return len(metrics) > 0 and all(value.is_meta for value in metrics.values())


def on_meta(stack):
    return stack.to("meta")


@pytest.mark.parametrize(
    ("learner", "skills"),
    [
        (partial(tiny_tdmpc2, window=2), Sphere(2)),
        (partial(tiny_tdmpc2, window=2), Discrete(3)),
        (partial(tiny_svg, act_with="planner"), Sphere(2)),
    ],
)
def test_acting_and_learning_stay_on_the_models_device(learner, skills, monkeypatch):
    # Parameters keep their identity on the way to CUDA. On the way to meta that must be asked for.
    monkeypatch.setattr(torch.__future__, "_swap_module_params_on_conversion", True)
    skill = skill_level(
        partial(learner, updates_per_step=0.005),
        skills,
        {"context": ["body"]},
        control_interval=2,
    )
    environment = make_environment("skillstack/PointGoal-v0", 20)
    stack = on_meta(trained(environment, 300, task=level(Planner), skill=skill))
    for each in stack.levels.values():
        memory = torch.stack(3 * [each.learner.initial_memory().to("meta")])
        with OneDevice():
            row = each.replay.sample(3)[0]
            for explore in (False, True):
                action, *_ = each.learner.act(row["observation"], row["command"], memory, explore)
                assert action.is_meta
            for part in each.parts.values():
                if not isinstance(part, TDMPC2):  # which reads whether any row is terminal
                    part.observe(row)
                metrics = part.learn(each.replay, 250)
                assert not [name for name, value in metrics.items() if not value.is_meta]
        assert metrics


@pytest.mark.parametrize("skills", [Sphere(2), Discrete(3)])
@pytest.mark.parametrize("learner", [tiny_ppo, tiny_sac], ids=["ppo", "sac"])
def test_model_free_levels_stay_on_the_models_device(learner, skills, monkeypatch):
    monkeypatch.setattr(torch.__future__, "_swap_module_params_on_conversion", True)
    penalties = {f"{name}_weight": 0.1 for name in ("orthogonal", "l2", "spectral")}
    if learner is tiny_sac:
        learner = partial(learner, updates_per_step=0.01)
    goal = level(learner, command=Goals([-1, -1], [1, 1]), objectives={"g": Goal})
    skill = skill_level(learner, skills, penalties, control_interval=2)
    environment = make_environment("skillstack/PointMass-v0", 20)
    for each in on_meta(trained(environment, 560, goal=goal, skill=skill)).levels.values():
        with OneDevice():
            replay = each.replay
            rows = replay.since(replay.written - 8) if learner is tiny_ppo else replay.sample(8)[0]
            memory = rows["command"][:, :0]
            assert each.learner.act(
                rows["observation"], rows["command"], memory, True
            ).action.is_meta
            assert are_meta(each.learner.update(each.label(rows)))
            if "dads" in each.objectives:
                assert each.objectives["dads"].fit(rows)["better_skills"].is_meta


def test_multitask_parts_stay_on_the_models_device(monkeypatch):
    monkeypatch.setattr(torch.__future__, "_swap_module_params_on_conversion", True)
    learner = partial(
        MultiTaskSAC,
        **tiny_sac.keywords,
        actor_interval=1,
        encoder=SharedEncoder,
        task_encoder=TaskEncoder,
        critic_gradients=GradNorm,
        actor_gradients=PCGrad,
        auxiliary={"reward": RewardLoss},
        regularizers={"spatial": SpatialSmoothness},
    )
    environment = make_environment("skillstack/PointMass-v0", 4, tasks={"a": {}, "b": {}})
    top = on_meta(trained(environment, 104, only=level(learner))).top
    with OneDevice():
        assert are_meta(top.learner.learn(top.replay, 4))


def test_a_style_stays_on_the_models_device(monkeypatch):
    monkeypatch.setattr(torch.__future__, "_swap_module_params_on_conversion", True)
    motions = [
        {"path": f"skillstack/{name}", "command": n} for n, name in enumerate(["walk", "run"])
    ]
    style = level(tiny_ppo, command=Discrete(2), objectives={"amp": partial(AMP, motions=motions)})
    top = on_meta(trained(make_environment("skillstack/Walker-v0", 20), 700, style=style)).top
    with OneDevice():
        assert top.replay.since(0)["reward"].is_meta
        assert top.objectives["amp"].learn(top.replay, 1000)["mislabelled_accuracy"].is_meta


def test_images_and_learned_spaces_stay_on_the_models_device(monkeypatch):
    monkeypatch.setattr(torch.__future__, "_swap_module_params_on_conversion", True)
    objectives = {"metra": METRA, "dads": partial(DADS, encoder=LearnerEncoder)}
    only = level(tiny_tdmpc2, command=Sphere(2), objectives=objectives)
    top = on_meta(trained(make_environment("skillstack/PointPixels-v0", 4), 252, only=only)).top
    with OneDevice():
        rows = top.replay.sample(4)
        metrics = [each.fit(rows[0]) for each in top.objectives.values()]
        assert all(map(are_meta, [*metrics, top.learner.update(rows)]))
