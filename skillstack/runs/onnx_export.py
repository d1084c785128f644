"""A stack as an ONNX file, which is written only if it acts as the original does."""

import logging
import math
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from skillstack.core.errors import SkillstackError, needs_extra
from skillstack.core.spaces import Discrete, Goals
from skillstack.core.writing import write_whole
from skillstack.envs.observations import GroupSource, nested
from skillstack.hierarchy.exported_step import StepGraph, input_name, strip_to_policies
from skillstack.hierarchy.policy import Policy
from skillstack.hierarchy.stack import Hierarchy
from skillstack.networks.inputs import Inputs

with needs_extra("Export"):
    import onnxruntime
    import onnxscript  # noqa: F401  (torch.onnx needs it)

CHECKED_STEPS, CHECKED_ENVS = 60, 5
TOLERANCE = 1e-5  # of the range of an action


def export(stack: Hierarchy, path: Path, metadata: Mapping[str, str] | None = None) -> list[str]:
    """Returns what to tell the user. It strips `stack` to its policies."""
    notes = strip_to_policies(stack)
    graph = StepGraph(stack).eval().requires_grad_(False)
    model = _converted(graph)
    model.doc_string = " ".join(notes)
    for key, value in (metadata or {}).items():
        model.metadata_props.add(key=key, value=value)
    content = model.SerializeToString()
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    if not (gap := largest_gap(graph, session)) <= TOLERANCE:
        raise SkillstackError(
            f"The exported policy differs from the original by {gap:.2g} of an action's range, so "
            "nothing was written."
        )
    write_whole(path, content)
    return [
        *notes,
        *(f"Input {each.name}: {each.type} {each.shape}" for each in session.get_inputs()),
        *(f"Output {each.name}: {each.type} {each.shape}" for each in session.get_outputs()),
        "Start each episode with a `state` of zeros, and then pass `next_state` back in.",
        f"Over {CHECKED_STEPS} steps, onnxruntime agreed to {gap:.1g} of an action's range.",
    ]


def _converted(graph: StepGraph) -> Any:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            graph,
            tuple(graph.inputs.values()),
            input_names=list(graph.inputs),
            output_names=["action", "next_state"],
            dynamic_shapes=(tuple({0: "batch"} for _ in graph.inputs),),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with this machine's paths
    return model


def largest_gap(graph: StepGraph, session: Any) -> float:
    """Between the actions of `session` and of `Policy`, on random observations like the run's."""
    stack, random = graph.stack, np.random.default_rng(0)
    policy, spaces = Policy(stack), stack.spaces
    size = graph.inputs["state"].shape[1]
    feed: dict[str, Any] = {"state": np.zeros((CHECKED_ENVS, size), np.float32)}
    if stack.command_groups:
        shape = CHECKED_ENVS, graph.inputs["command"].shape[1]
        feed["command"] = random.standard_normal(shape, np.float32)
    elif "command" in graph.inputs:
        space = stack.top.interface.command
        members = space.sweep(CHECKED_ENVS)
        typed = space.place(members) if isinstance(space, Goals) else members
        feed["command"] = (members.argmax(-1) if isinstance(space, Discrete) else typed).numpy()
    tasks = None
    if "task" in graph.inputs:
        feed["task"] = np.arange(CHECKED_ENVS) % len(spaces.tasks)
        tasks = [spaces.tasks[index] for index in feed["task"]]
    low, high = spaces.to_native(torch.tensor([[-1.0], [1]]).expand(2, spaces.action.size))
    span, gaps = np.where(high > low, high - low, 1), []
    statistics = _observation_statistics(stack)
    for _ in range(CHECKED_STEPS):
        leaves = {
            tuple(each.path): _draw(each, statistics[tuple(each.path)], random)
            for each in spaces.sources.values()
        }
        feed |= {input_name(each): leaves[tuple(each.path)] for each in graph.sources.values()}
        action, feed["state"] = session.run(None, feed)
        original = policy.act(nested(leaves), feed.get("command"), task=tasks)
        gaps.append(np.abs(action - original) / span)
    return float(np.max(gaps))


def _observation_statistics(stack: Hierarchy) -> dict[tuple[str | int, ...], np.ndarray]:
    """The mean and standard deviation of each part of the observation, by its path: [2, size].

    They are those of the networks' input normalisers, or 0 and 1 where none has seen it.
    """
    sources = stack.spaces.sources
    found = {
        tuple(each.path): np.repeat([[0.0], [1.0]], math.prod(each.shape), axis=1)
        for each in sources.values()
    }
    for inputs in (each for each in stack.modules() if isinstance(each, Inputs)):
        for name, moments in inputs.statistics().items():
            if name in sources and not sources[name].choices:
                found[tuple(sources[name].path)][:, sources[name].indices or slice(None)] = moments
    return found


def _draw(source: GroupSource, statistics: np.ndarray, random: np.random.Generator) -> np.ndarray:
    shape = CHECKED_ENVS, *source.shape
    if source.image:
        return random.integers(256, size=shape, dtype=np.uint8)
    if source.choices:
        return random.choice(source.choices, shape)
    mean, std = statistics.reshape(2, *source.shape)
    return random.normal(mean, std, shape).astype(np.float32)
