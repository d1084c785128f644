from functools import partial

import gymnasium
import numpy as np
import onnxruntime
import pytest

import skillstack as ss
from skillstack.commands.cli import main
from skillstack.hierarchy.exported_step import StepGraph
from skillstack.runs.onnx_export import export
from tests.parts import level, skill_level, tiny_ppo, tiny_sac, tiny_tdmpc2, trained

RECURRENT = partial(ss.RecurrentPPO, **tiny_ppo.keywords, cell="lstm")
SAC = partial(tiny_sac, updates_per_step=0.05)
GOAL = {"goal": partial(ss.Goal, tolerance=1.2)}
CASES = {
    "bounds and memory": ("Mimic-v0", {}, {"only": level(RECURRENT)}),
    "discrete": ("Dashboard-v0", {"kwargs": {"discrete": True}}, {"only": level(SAC)}),
    "several choices": ("Switches-v0", {}, {"only": level(tiny_ppo)}),
    "images": ("Signal-v0", {}, {"only": level(partial(SAC, vision=ss.Vision(4, 8)))}),
    "cut groups and tasks": (
        "Pendulum-v1",
        {"groups": {"position": [2, 0]}, "tasks": {"a": {}, "b": {}}},
        {"only": level(partial(ss.MultiTaskSAC, **SAC.keywords), action_scale=0.5)},
    ),
    "three levels": (
        "skillstack/PointGoal-v0",
        {},
        {
            "task": level(RECURRENT),
            "goal": level(
                SAC, command=ss.Goals([-3, -1], [3, 2]), objectives=GOAL, control_interval=3
            ),
            "skill": skill_level(SAC, ss.Discrete(3), control_interval=2),
        },
    ),
}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.long_run(but=["three levels", "cut groups and tasks"])
def test_the_file_acts_as_the_original_in_a_real_episode(name, tmp_path):
    env_id, options, levels = CASES[name]
    stack = trained(ss.make_environment(env_id, 8, **options), 320, **levels)
    for parameter in stack.parameters():  # or barely trained policies would all act near 0
        parameter.data += 0.1 * parameter.new_empty(parameter.shape).normal_()
    export(stack, tmp_path / "policy.onnx")
    session, policy = onnxruntime.InferenceSession(tmp_path / "policy.onnx"), ss.Policy(stack)
    env, task = (
        gymnasium.make(env_id, **options.get("kwargs", {})),
        "b" if "tasks" in options else None,
    )
    inputs = {each.name: each.shape for each in session.get_inputs()}
    (observation, _), state = env.reset(seed=0), np.zeros((1, inputs["state"][1]), np.float32)
    actions = []
    for _ in range(30):
        parts = observation.items() if isinstance(observation, dict) else [("", observation)]
        feed = {f"observation.{key}".rstrip("."): np.asarray(value)[None] for key, value in parts}
        feed |= {"state": state, "task": np.array([1])}
        action, state = session.run(None, {key: feed[key] for key in inputs})
        np.testing.assert_allclose(action[0], policy.act(observation, task=task), atol=1e-5)
        actions.append(action)
        observation, *_ = env.step(action[0])
    assert np.std(actions) > 0.01


@pytest.mark.long_run
def test_the_check_uses_observations_like_the_runs_own(tmp_path, monkeypatch):
    """Around 0, these would all be clipped to one input, and any two policies would agree."""
    stack = trained(ss.make_environment("Distant-v0", 8), 320, only=level(SAC))
    stack.top.learner.actor[-1].weight.data.normal_()
    export(stack, tmp_path / "right.onnx")
    forward = StepGraph.forward
    monkeypatch.setattr(StepGraph, "forward", lambda self, *x: forward(self, x[0] + 0.5, x[1]))
    with pytest.raises(ss.SkillstackError, match="differs from the original"):
        export(stack, tmp_path / "wrong.onnx")


def test_the_command_says_what_becomes_of_a_search(skills_run, tmp_path, capsys):
    main(["export", str(skills_run), "--out", str(tmp_path / "new/skills.onnx")])
    said = capsys.readouterr().out
    assert "exported as its policy prior" in said and "Input command" in said
    assert "observation.position" not in said  # the skills do not read it
    assert b"skillstack/hierarchy" not in (tmp_path / "new/skills.onnx").read_bytes()


@pytest.mark.long_run
def test_a_planner_is_left_out_and_a_file_that_differs_is_not_written(tmp_path, monkeypatch):
    levels = {"task": level(ss.Planner), "skill": skill_level(tiny_tdmpc2, control_interval=2)}
    stack = trained(ss.make_environment("skillstack/PointGoal-v0"), 0, **levels)
    assert "Not exported: task" in export(stack, tmp_path / "right.onnx")[0]
    monkeypatch.setattr(StepGraph, "_command", lambda self, given: -given["command"])
    with pytest.raises(ss.SkillstackError, match="differs from the original"):
        export(stack, tmp_path / "wrong.onnx")
    assert [path.name for path in tmp_path.iterdir()] == ["right.onnx"]


@pytest.mark.long_run
def test_a_command_of_zeros_on_a_sphere_gives_the_middle_action(tmp_path):
    stack = trained(ss.make_environment("Pendulum-v1"), 0, only=level(SAC, command=ss.Sphere(2)))
    stack.top.learner.actor[-1].bias.data.fill_(1)
    assert "Zeros give the middle" in export(stack, tmp_path / "policy.onnx")[0]
    session = onnxruntime.InferenceSession(tmp_path / "policy.onnx")
    feed = {x.name: np.zeros((2, x.shape[1]), np.float32) for x in session.get_inputs()}
    (still, moving), _ = session.run(None, feed | {"command": np.float32([[0, 0], [1, 0]])})
    assert still == 0 and moving > 1
