"""Reading a BVH file into the positions of its joints."""

import io
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from skillstack.errors import SkillstackError, needs_extra

with needs_extra("Reading BVH files"):
    import pybvh

MAX_BYTES, MAX_SECONDS = 50_000_000, 600
_POSITIONS = ["xposition", "yposition", "zposition"]
_CHANNELS = re.compile(r"^[ \t]*CHANNELS[ \t]+\d+(.*)$", re.MULTILINE)
_NAMES = re.compile(r"^[ \t]*(ROOT|JOINT)[ \t]+([^{\n]*[^{\s])", re.MULTILINE)


@dataclass(frozen=True)
class Capture:
    """Nodes are joints and end sites, parents first."""

    names: list[str | None]  # None for an end site
    parents: list[int]  # -1 for the root
    positions: np.ndarray  # [frames, nodes, 3], in the file's own axes and units
    frame_time: float


def read_bvh(path: Path) -> Capture:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise SkillstackError(
            f"It has {size / 1e6:.0f} MB, and the limit is {MAX_BYTES / 1e6:.0f}. Split the clip."
        )
    text = path.read_text("utf-8-sig", errors="replace")
    try:
        with warnings.catch_warnings(action="ignore"):
            return _parse(text)
    except (ValueError, IndexError) as error:
        # pybvh names the file that it was given, which is a temporary one.
        cause = re.sub(r" in (file )?\S*plain\.bvh", "", str(error))
        raise SkillstackError(f"This is not valid BVH: {cause}") from error


def _parse(text: str) -> Capture:
    """pybvh takes neither spaces in names nor position channels below the root, which Blender
    and 3ds Max write. So it gets the skeleton without them, and the positions are added here."""
    names = [name for _, name in _NAMES.findall(text)]
    if not names:
        raise SkillstackError("This is not a BVH file in UTF-8: it has no ROOT.")
    timing = re.search(r"^\s*Frames:\s*(\d+)\s+Frame\s+Time:\s*(\S+)", text, re.MULTILINE)
    if timing is None:
        raise SkillstackError("It has no 'Frames:' and 'Frame Time:' lines. Is it cut short?")
    header, frames, frame_time = text[: timing.start()], int(timing[1]), float(timing[2])
    if not 0 < frames * frame_time <= MAX_SECONDS:
        raise SkillstackError(
            f"{frames} frames of {frame_time:g} s last {frames * frame_time:g} s. A clip must "
            f"last more than 0 s and at most {MAX_SECONDS}."
        )
    channels = [line.lower().split() for line in _CHANNELS.findall(header)]
    table = _table(text[timing.end() :], frames, sum(map(len, channels)))
    blocks = np.split(table, np.cumsum([len(each) for each in channels])[:-1], axis=1)
    columns = [
        dict(zip(each, block.T, strict=True)) for each, block in zip(channels, blocks, strict=True)
    ]

    # A joint with fewer than three rotation channels gets the others, held at zero.
    rotations = [f"{axis}rotation" for axis in "xyz"]
    orders = [
        [name for name in dict.fromkeys([*each, *rotations]) if name not in _POSITIONS]
        for each in columns
    ]
    skeleton = _skeleton(header, orders, timing[2])
    still = np.zeros(frames)
    angles = [
        [each.get(name, still) for name in order]
        for each, order in zip(columns, orders, strict=True)
    ]
    turns = pybvh.rotations.euler_to_rotmat(
        np.radians(angles).transpose(2, 0, 1), skeleton.euler_orders
    )

    joints = iter(zip(names, columns, turns.swapaxes(0, 1), strict=True))
    index = {id(node): number for number, node in enumerate(skeleton.nodes)}
    parents = [index.get(id(node.parent), -1) for node in skeleton.nodes]
    node_names, places, frames_of = [], {-1: np.zeros((frames, 3))}, {-1: np.eye(3)}
    for number, (node, parent) in enumerate(zip(skeleton.nodes, parents, strict=True)):
        name, values, turn = (None, {}, np.eye(3)) if node.is_end_site() else next(joints)
        moved = np.stack([values.get(axis, still) for axis in _POSITIONS], axis=1)
        offset = moved if moved.any() else node.offset  # position channels replace the offset
        places[number] = places[parent] + (frames_of[parent] @ offset[..., None])[..., 0]
        frames_of[number] = frames_of[parent] @ turn
        node_names.append(name)
    positions = np.stack([places[number] for number in range(len(parents))], axis=1)
    if not np.isfinite(positions).all():
        raise SkillstackError("It holds a value that is not a finite number.")
    return Capture(node_names, parents, positions, skeleton.frame_time)


def _table(text: str, frames: int, channels: int) -> np.ndarray:
    lines = [line for line in text.splitlines() if line.strip()]
    whole = len(lines) - bool(lines and len(lines[-1].split()) < channels)
    if whole != frames:
        cause = "It is cut short: it" if whole < frames else "It"
        raise SkillstackError(f"{cause} declares {frames} frames and holds {whole}.")
    table = np.loadtxt(io.StringIO(text), ndmin=2)
    if table.shape[1] != channels:
        raise SkillstackError(
            f"Its frames have {table.shape[1]} values, and its skeleton {channels} channels."
        )
    return table


def _skeleton(header: str, orders: list[list[str]], frame_time: str) -> "pybvh.Bvh":
    declared = [_POSITIONS + orders[0], *orders[1:]]
    lines = (f"CHANNELS {len(each)} {' '.join(each)}" for each in declared)
    header = _CHANNELS.sub(lambda _: next(lines), header)
    header = _NAMES.sub(lambda match: f"{match[1]} joint{match.start()}", header)
    rest = "0 " * sum(map(len, declared))
    with TemporaryDirectory() as folder:
        plain = Path(folder, "plain.bvh")
        text = f"{header}\nFrames: 1\nFrame Time: {frame_time}\n{rest}\n"
        plain.write_text(text, "ascii", errors="replace")
        return pybvh.read_bvh_file(plain, world_up="+y")
