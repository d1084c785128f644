"""Which part of a simulated body follows which part of a person. docs/motions.md has the format."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import yaml
from annotated_types import Len

from skillstack.core.errors import (
    SkillstackError,
    check_keys,
    explain_yaml,
    located,
    suggestion,
)
from skillstack.core.reading import check_file, plain_yaml
from skillstack.core.settings import Number, Positive, checked
from skillstack.motion.joint_names import LANDMARKS, LEGS, opposite

MAX_BYTES, MAX_SEGMENTS = 100_000, 200


@dataclass(frozen=True)
class Segment:
    body: str
    along: np.ndarray  # in the body's frame
    start: str
    end: str
    sole: bool  # the body is level, with its z up, when the person stands on it


@dataclass(frozen=True)
class JointMap:
    leg_length: float
    hips_body: str
    hips_at: np.ndarray
    segments: list[Segment]
    names: Mapping[str, str]

    @property
    def landmarks(self) -> set[str]:
        """Those that a clip must have, for itself and for its mirror image."""
        used = {end for each in self.segments for end in (each.start, each.end)} - {"hips"}
        used = {"left_shoulder" if each == "shoulders" else each for each in used}
        return {*LEGS, *used, *map(opposite, used)}


def read_joint_map(
    path: str | PathLike[str] | None, defaults: dict[str, Any] | None = None
) -> JointMap:
    """What the file leaves out is as in `defaults`, or the Walker's, so `names` alone will do."""
    walker = files("skillstack.motion").joinpath("maps/walker.yaml")
    entries = dict(defaults or yaml.safe_load(walker.read_bytes()))
    with located(f"The joint map {path}"):
        if path is not None:
            try:
                file = check_file(Path(str(path)).expanduser(), MAX_BYTES)
                content = file.read_bytes().replace("\N{NO-BREAK SPACE}".encode(), b" ")
                own = plain_yaml(content, file)
            except OSError as error:
                raise SkillstackError(f"Cannot read it: {error}") from error
            except yaml.YAMLError as error:
                raise SkillstackError(f"Cannot read it. {explain_yaml(error)}") from error
            _check_entries("the file", own, entries, required=())
            entries |= own
        return _build(entries)


def _build(entries: dict[str, Any]) -> JointMap:
    hips, segments, names = entries["hips"], entries["segments"], entries["names"] or {}
    _check_entries("hips", hips, ["body", "at"], required=["body"])
    _check_entries("names", names, LANDMARKS, required=())
    if not isinstance(segments, list) or not segments:
        raise SkillstackError(f"segments must be a list with at least one entry, not {segments!r}.")
    if len(segments) > MAX_SEGMENTS:
        raise SkillstackError(
            f"It has {len(segments):,} segments, and the limit is {MAX_SEGMENTS}."
        )
    return JointMap(
        checked(Positive, "leg_length", entries["leg_length"]),
        str(hips["body"]),
        _vector("hips.at", hips.get("at", [0, 0, 0])),
        [_segment(f"segments[{index}]", each) for index, each in enumerate(segments)],
        {landmark: str(name) for landmark, name in names.items()},
    )


def _segment(key: str, entry: Any) -> Segment:
    required = ["body", "along", "from", "to"]
    _check_entries(key, entry, [*required, "sole"], required)
    known, along = ["hips", "shoulders", *LANDMARKS], _vector(f"{key}.along", entry["along"])
    for end in (entry["from"], entry["to"]):
        if end not in known:
            raise SkillstackError(
                f"{key}: '{end}' is not one of {', '.join(known)}.{suggestion(str(end), known)}"
            )
    if entry["from"] == entry["to"] or not along.any():
        raise SkillstackError(f"{key} has no direction.")
    sole = checked(bool, f"{key}.sole", entry.get("sole", False))
    return Segment(
        str(entry["body"]), along / np.linalg.norm(along), entry["from"], entry["to"], sole
    )


def _check_entries(key: str, entry: Any, known: Collection[str], required: Collection[str]) -> None:
    if not isinstance(entry, Mapping):
        raise SkillstackError(f"{key} must be a mapping, not {entry!r}.")
    with located(key):
        check_keys("", entry, known)
    if missing := [name for name in required if name not in entry]:
        raise SkillstackError(f"{key} needs {', '.join(missing)}.")


def _vector(key: str, values: Any) -> np.ndarray:
    return np.array(checked(Annotated[list[Number], Len(3, 3)], key, values))
