"""OGBench's layout: flat `observations`, `actions` and `terminals`, and optionally `rewards`.

`terminals` marks each trajectory's last row, whose action leads nowhere. It is no terminal state.
"""

import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import gymnasium
import numpy as np
from numpy.lib import format as npy

from skillstack.core.errors import SkillstackError
from skillstack.core.reading import check_size
from skillstack.core.settings import Many, checked
from skillstack.datasets.column import CHUNK_BYTES, Column
from skillstack.datasets.episodes import Episodes, as_column, check_finite
from skillstack.datasets.provenance import Provenance

KEYS, MAX_BYTES = ("observations", "actions", "terminals"), 50_000_000_000


def read_npz(path: Path) -> Episodes:
    with _opened(path) as archive:
        return _episodes(archive)


def npz_provenance(path: Path) -> Provenance:
    with _opened(path) as archive:
        repeat, names = 1, archive.namelist()
        if "action_repeat.npy" in names:
            if archive.getinfo("action_repeat.npy").file_size > 200:  # of which 128 are a header
                raise SkillstackError("Its action_repeat must be one number.")
            with archive.open("action_repeat.npy") as file:
                repeat = npy.read_array(file).squeeze().tolist()
        return Provenance(checked(Many, "Its action_repeat", repeat), "rewards.npy" in names)


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(
                "Unpacked, it", sum(each.file_size for each in archive.infolist()), MAX_BYTES
            )
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise SkillstackError(f"It is damaged, or is no npz file of NumPy's: {error}") from error


def _episodes(archive: zipfile.ZipFile) -> Episodes:
    names = [each.removesuffix(".npy") for each in archive.namelist()]
    if missing := [key for key in KEYS if key not in names]:
        raise SkillstackError(
            f"It needs {', '.join(KEYS)}, and lacks {' and '.join(missing)}. "
            f"It has {', '.join(names)}."
        )
    observations, actions = (_column(archive, key) for key in KEYS[:2])
    flat = {
        x: np.concatenate([*_pieces(archive, x)])
        for x in ("terminals", "rewards", "timeouts")
        if x in names
    }
    if math.prod(shape := flat["terminals"].shape) > shape[0]:
        raise SkillstackError(
            f"Its terminals have the shape {shape}. Put its episodes end to end, so that each "
            "array has one row for each step."
        )
    lengths = {"observations": len(observations), "actions": len(actions)} | {
        x: each.size for x, each in flat.items()
    }
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{key} {length:,}" for key, length in lengths.items())
        raise SkillstackError(
            f"Its arrays must have one row for each step, and they have: {found}."
        )
    if not np.isin(flat["terminals"], [0, 1]).all():
        raise SkillstackError(
            "Its terminals must be 1 in a trajectory's last row, and otherwise 0."
        )
    if "timeouts" in flat:  # D4RL's, whose terminals do mean terminal states
        raise SkillstackError(
            "It has timeouts, as in D4RL, so its terminals mean something else than OGBench's. "
            "Give it as a Minari data set."
        )
    last, rewards = flat["terminals"].flatten() > 0, flat.get("rewards")
    last[-1] = True
    space = gymnasium.spaces.Box(-np.inf, np.inf, observations.shape)
    rewards = None if rewards is None else rewards.flatten().astype(np.float32)
    return Episodes(space, None, {(): observations}, actions, rewards, np.zeros_like(last), last)


def _column(archive: zipfile.ZipFile, key: str) -> Column:
    column = None
    for piece in _pieces(archive, key):
        piece = piece[:, None] if piece.ndim == 1 and piece.dtype.kind == "f" else piece
        column = as_column(key, piece) if column is None else column
        column.append(piece)
    assert column is not None
    return column


def _pieces(archive: zipfile.ZipFile, key: str) -> Iterator[np.ndarray]:
    """Of rows, so that a large array is never in memory whole."""
    with archive.open(f"{key}.npy") as file:
        read = (
            npy.read_array_header_1_0
            if npy.read_magic(file) == (1, 0)
            else npy.read_array_header_2_0
        )
        shape, is_fortran, dtype = read(file)
        if dtype.kind not in "biuf" or not shape or not math.prod(shape):
            raise SkillstackError(
                f"Its {key} must be rows of numbers, and not {dtype} of shape {shape}."
            )
        row = math.prod(shape[1:]) * dtype.itemsize
        count = shape[0] if is_fortran else max(CHUNK_BYTES // row, 1)
        for start in range(0, shape[0], count):
            rows = min(count, shape[0] - start)
            piece = np.frombuffer(file.read(rows * row), dtype)
            piece = piece.reshape((rows, *shape[1:]), order="F" if is_fortran else "C")
            check_finite(key, piece, "row", start)
            yield piece
