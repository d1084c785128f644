"""Reading a BVH file: its skeleton, and each joint's rotation and position in every frame."""

import io
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from skillstack.core.errors import SkillstackError
from skillstack.core.reading import check_file

MAX_BYTES, MAX_SECONDS, MAX_JOINTS = 50_000_000, 600, 1000
_CHANNELS = [axis + kind for kind in ("position", "rotation") for axis in "xyz"]
_TIMING = re.compile(r"\bFrames\s*:\s*(\S+)\s+Frame\s*Time\s*:\s*(\S+)", re.IGNORECASE)


@dataclass(frozen=True)
class Capture:
    """Nodes are joints and end sites, parents first. Axes and units are the file's own."""

    names: list[str | None]  # None for an end site
    parents: list[int]  # -1 for the root
    offsets: np.ndarray  # [nodes, 3]: the rest pose, each in its parent's frame
    rotations: np.ndarray  # [frames, nodes, 3, 3]: from each node's frame to its parent's
    positions: np.ndarray  # [frames, nodes, 3], in the world
    frame_time: float


@dataclass
class _Node:
    name: str | None
    parent: int
    offset: list[float] = field(default_factory=list)
    channels: list[str] = field(default_factory=list)


def read_bvh(path: Path) -> Capture:
    check_file(path, MAX_BYTES)
    # Old tools end a file with Ctrl-Z or NUL.
    text = path.read_text("utf-8-sig", errors="replace").rstrip("\x00\x1a \t\n")
    if not re.search(r"\bROOT\b", text, re.IGNORECASE):
        raise SkillstackError(
            "This is not a BVH file in UTF-8: it has no ROOT. Other formats end in .npz or .csv."
        )
    if (timing := _TIMING.search(text)) is None:
        raise SkillstackError("It has no 'Frames:' and 'Frame Time:' lines. Is it cut short?")
    try:
        frames, frame_time = int(timing[1]), float(timing[2])
        if frames < 1 or not 0 < frames * frame_time <= MAX_SECONDS:
            raise SkillstackError(
                f"{frames} frames of {frame_time:g} s last {frames * frame_time:g} s. A clip must "
                f"last more than 0 s and at most {MAX_SECONDS}."
            )
        header = re.sub(r"(?m)^\s*(#|//).*", "", text[: timing.start()])
        nodes = _hierarchy(deque(re.findall(r"[{}]|[^\s{}]+", header)))
        table = _table(text[timing.end() :], frames, sum(len(node.channels) for node in nodes))
    except (ValueError, OverflowError) as error:
        raise SkillstackError(f"This is not valid BVH: {error}") from error
    if not (np.isfinite(table).all() and np.isfinite([node.offset for node in nodes]).all()):
        raise SkillstackError("It holds a value that is not a finite number.")
    return _forward_kinematics(nodes, table, frame_time)


def _hierarchy(words: deque[str]) -> list[_Node]:
    nodes: list[_Node] = []
    inside: list[int] = []  # the nodes whose braces are open
    while words and words[0].upper() != "ROOT":
        words.popleft()
    while words:
        word = words.popleft()
        keyword = word.upper()
        if keyword == "ROOT" and nodes:
            raise ValueError("it has a second ROOT. Export one skeleton for each file.")
        if keyword == "ROOT" or (inside and keyword in ("JOINT", "END")):
            name = " ".join(_take(words, lambda each: each != "{"))
            nodes.append(_Node(None if keyword == "END" else name, inside[-1] if inside else -1))
            inside.append(len(nodes) - 1)
            if not words or len(nodes) > MAX_JOINTS:
                raise ValueError(f"a '{{' is missing, or it has over {MAX_JOINTS} joints.")
            words.popleft()
        elif inside and keyword == "OFFSET":
            nodes[inside[-1]].offset = _offset(words, _label(nodes, inside[-1]))
        elif inside and keyword == "CHANNELS":
            nodes[inside[-1]].channels = _channels(words, _label(nodes, inside[-1]))
        elif inside and keyword == "}":
            if not nodes[closed := inside.pop()].offset:
                raise ValueError(f"{_label(nodes, closed)} has no OFFSET.")
        elif keyword != "MOTION":
            place = f"in {_label(nodes, inside[-1])}" if inside else "after the skeleton"
            raise ValueError(f"'{word[:40]}' is out of place {place}.")
    if inside or not nodes:
        raise ValueError(f"the skeleton lacks a '}}' or a ROOT. It has {len(inside)} open braces.")
    return nodes


def _take(words: deque[str], belongs: Callable[[str], Any]) -> list[str]:
    taken = []
    while words and belongs(words[0]):
        taken.append(words.popleft())
    return taken


def _label(nodes: list[_Node], index: int) -> str:
    node = nodes[index]
    return f"the end of {nodes[node.parent].name}" if node.name is None else node.name


def _offset(words: deque[str], joint: str) -> list[float]:
    values = [float(word) for word in _take(words, re.compile(r"(?i)[-+.\d]|nan$|inf$").match)]
    # Some tools add a rest rotation. They do not agree on what it means, unless it is none.
    if len(values) < 3 or any(values[3:]):
        raise ValueError(f"the OFFSET of {joint} must be three numbers, not {values}.")
    return values[:3]


def _channels(words: deque[str], joint: str) -> list[str]:
    count = _take(words, str.isdecimal)
    names = [word.lower() for word in _take(words, lambda word: word.lower() in _CHANNELS)]
    if count != [str(len(names))]:
        raise ValueError(
            f"the CHANNELS of {joint} must be a count and that many of Xposition to Zrotation, "
            f"not {' '.join([*count, *names, *list(words)[:1]])}."
        )
    return names


def _table(text: str, frames: int, channels: int) -> np.ndarray:
    """Exporters differ on whether the count includes frame 0, so it may be off by one."""
    lines = [line for line in text.splitlines() if line.strip()]
    torn = len(lines) > 1 and len(lines[-1].split()) < len(lines[0].split())
    whole = len(lines) - torn
    if not whole or abs(whole - frames) > 1 or (torn and whole < frames):
        cause = "It is cut short: it" if whole < frames else "It"
        raise SkillstackError(f"{cause} declares {frames} frames and holds {whole}.")
    table = np.loadtxt(io.StringIO("\n".join(lines[:whole])), ndmin=2)
    if table.shape[1] != channels:
        raise SkillstackError(
            f"Its frames have {table.shape[1]} values, and its skeleton {channels} channels."
        )
    return table


def _forward_kinematics(nodes: list[_Node], table: np.ndarray, frame_time: float) -> Capture:
    """A joint's rotation is the product of its channels', in the order that it lists them."""
    offsets, columns = np.array([node.offset for node in nodes]), iter(table.T)
    rotations = np.tile(np.eye(3), (len(table), len(nodes), 1, 1))
    positions, in_world = np.zeros((len(table), len(nodes), 3)), rotations.copy()
    for index, node in enumerate(nodes):
        moved: dict[int, np.ndarray] = {}
        for channel in node.channels:
            axis, values = "xyz".index(channel[0]), next(columns)
            if channel.endswith("position"):
                moved[axis] = values
            else:
                rotations[:, index] = rotations[:, index] @ _about(axis, np.radians(values))
        positions[:, index], in_world[:, index] = offsets[index], rotations[:, index]
        if np.any(list(moved.values())):  # position channels replace the offset, unless unused
            positions[:, index, list(moved)] = np.stack(list(moved.values()), axis=1)
        if node.parent >= 0:
            turn, start = in_world[:, node.parent], positions[:, node.parent]
            positions[:, index] = start + (turn @ positions[:, index, :, None])[..., 0]
            in_world[:, index] = turn @ rotations[:, index]
    names, parents = [node.name for node in nodes], [node.parent for node in nodes]
    return Capture(names, parents, offsets, rotations, positions, frame_time)


def _about(axis: int, angles: np.ndarray) -> np.ndarray:
    """Rotation matrices about a coordinate axis: [frames, 3, 3]."""
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrices = np.tile(np.eye(3), (len(angles), 1, 1))
    matrices[:, first, first] = matrices[:, second, second] = np.cos(angles)
    matrices[:, second, first], matrices[:, first, second] = np.sin(angles), -np.sin(angles)
    return matrices
