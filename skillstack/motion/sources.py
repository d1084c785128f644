"""What the `motions` setting says, before any file is opened."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

from skillstack.core.errors import (
    SkillstackError,
    check_keys,
    located,
)
from skillstack.core.settings import Positive, Settings

BUNDLED = ("skillstack/walk", "skillstack/run")
FORMATS = (".bvh", ".npz", ".csv", ".tsv")
PICKLES = (".pkl", ".pickle", ".pt", ".pth", ".joblib")
MAX_FILES = 5000  # of clips in one folder
KEPT_MOTIONS = "kept_motions.npz"  # in the folder of a run that tracks clips
# A file, a folder or a bundled name; or that as `path`, with the other fields of a `MotionSource`.
Entry: TypeAlias = str | PathLike[str] | Mapping[str, Any]
Motions: TypeAlias = Entry | Sequence[Entry]


@dataclass(frozen=True)
class MotionSource(Settings):
    path: str
    weight: Positive = 1.0  # of each of its clips
    command: Any = None  # that asks for this motion, as a user would give it
    rate: Positive | None = None  # frames a second, for a file that does not say
    quaternion: Literal["wxyz", "xyzw"] | None = None  # for a robot's joint angles

    @property
    def is_bundled(self) -> bool:
        return self.path in BUNDLED


def parse_sources(motions: Motions) -> list[MotionSource]:
    listed = isinstance(motions, Sequence) and not isinstance(motions, str)
    entries: Any = motions if listed else [motions]
    if not entries:
        raise SkillstackError("motions must name at least one file or folder.")
    return [_source(entry) for entry in entries]


def clip_files(path: str | Path, formats: Sequence[str] = FORMATS[:1]) -> list[Path]:
    """The file itself, or a folder's files of `formats` at any depth, less hidden ones."""
    path = Path(path).expanduser()
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise SkillstackError(f"There is no motion file or folder {path}.")
    if (path / KEPT_MOTIONS).is_file() and ".npz" in formats:  # a tracking run stands for its clips
        return [path / KEPT_MOTIONS]
    wanted = (
        each
        for each in path.rglob("*")
        if each.suffix.lower() in formats
        and each.is_file()
        and each.name != KEPT_MOTIONS
        and not any(part[0] == "." for part in each.relative_to(path).parts)
    )
    if len(found := sorted(islice(wanted, MAX_FILES + 1))) > MAX_FILES:
        raise SkillstackError(f"The folder {path} holds over {MAX_FILES:,} files. Name fewer.")
    if not found:
        with located(f"The folder {path} holds no {' or '.join(formats)} file"):
            if any(each.suffix.lower() in PICKLES for each in path.rglob("*")):
                refuse_pickle()
        raise SkillstackError(f"The folder {path} holds no {' or '.join(formats)} file.")
    return found


def refuse_pickle() -> None:
    raise SkillstackError(
        "A pickle runs code when it is opened, so skillstack opens none. If you trust it, convert "
        "it to an npz. For one of GMR's: d = pickle.load(open(FILE, 'rb')); np.savez('clip.npz', "
        "**{key: d[key] for key in ('fps', 'root_pos', 'root_rot', 'dof_pos')})."
    )


def _source(entry: Any) -> MotionSource:
    fields: dict[str, Any] = dict(entry) if isinstance(entry, Mapping) else {"path": entry}
    check_keys("motions.", fields, ["path", "weight", "command", "rate", "quaternion"])
    if fields.get("path") in (None, ""):
        raise SkillstackError(f"Each of motions needs a path, and {entry!r} has none.")
    return MotionSource(str(fields.pop("path")), **fields)
