"""The error for mistakes of the user's, and helpers for its messages."""

import difflib
import sysconfig
import traceback
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# The extra that brings each optional package.
EXTRAS = {
    "ogbench": "ogbench",
    "mujoco": "mujoco",
    "imageio_ffmpeg": "video",
    "gymnasium_robotics": "maze",
    "dm_control": "dm-control",
    "shimmy": "dm-control",
    "mujoco_warp": "warp",
    "warp": "warp",
    "onnx": "export",
    "onnxscript": "export",
    "onnxruntime": "export",
    "minari": "data",
    "h5py": "data",
    "viser": "drive",
    "wandb": "wandb",
    "mlflow": "mlflow",
}
FULL_DISK = "Earlier checkpoints are whole. Make room on the disk, and the same command resumes."


class SkillstackError(Exception):
    """A problem that the user can mend. The command prints its message and no traceback."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Start the message of any `SkillstackError` raised inside with where it happened."""
    try:
        yield
    except SkillstackError as error:
        raise SkillstackError(f"{place}: {error}") from error


@contextmanager
def needs_extra(what: str) -> Iterator[None]:
    """Name the extra to install, if an error inside comes of a missing optional package."""
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error
        while cause is not None and not isinstance(error, SkillstackError):
            package = (cause.name or "").split(".")[0] if isinstance(cause, ImportError) else ""
            if package in EXTRAS:
                advice = f"install skillstack with its '{EXTRAS[package]}' extra"
                raise SkillstackError(f"{what} needs {package}: {advice}.") from error
            cause = cause.__cause__  # Gymnasium wraps it
        raise


def where_raised(error: Exception) -> str:
    """An exception of the user's own code in one line, with its file and line."""
    frames = traceback.extract_tb(error.__traceback__)
    libraries = *map(sysconfig.get_path, ("stdlib", "purelib")), str(Path(__file__).parents[1]), "<"
    place = ([each for each in frames if not each.filename.startswith(libraries)] or frames)[-1]
    return f"{type(error).__name__}: {error} (at {place.filename}, line {place.lineno})"


def explain_yaml(error: Exception) -> str:
    """PyYAML names the file and the line, but not the usual causes, which an editor hides."""
    return f"This is not valid YAML: {error}\nSave it as UTF-8, and indent with spaces, not tabs."


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message about a misspelt `word`, or nothing."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""


def check_keys(prefix: str, section: Any, known: Collection[str]) -> None:
    if not isinstance(section, Mapping):
        raise SkillstackError(f"{prefix[:-1]} must be a mapping, not {section!r}.")
    for key in section:
        if key not in known:
            raise SkillstackError(
                f"Unknown config key '{prefix}{key}'.{suggestion(str(key), known)}"
            )
