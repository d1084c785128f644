"""The error for mistakes of the user's, and the checks of settings that raise it."""

import difflib
import math
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral, Real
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
    "wandb": "wandb",
    "mlflow": "mlflow",
}
# The largest value of each setting, by the last word of its key. Beyond these, memory runs out,
# building takes hours or weights overflow before any other check could speak.
LIMITS = {
    **dict.fromkeys(["learning_rate", "model_learning_rate"], 1_000_000),
    "model_width": 16_384,
    "seconds": 36_000,
    "calibration_steps": 10_000_000,
    "warmup_decisions": 10_000_000,
    "model_batch_size": 1_048_576,
    **dict.fromkeys(["depth", "q_heads", "components", "frames", "threads"], 1024),
    **dict.fromkeys(["width", "channels", "bins", "window", "horizon", "sequence_length"], 16_384),
    **dict.fromkeys(["size", "latent_size", "memory_size", "state_size", "context_size"], 16_384),
    **dict.fromkeys(["iterations", "epochs", "lookahead", "action_repeat"], 100_000),
    **dict.fromkeys(["samples", "prior_samples", "prior_trajectories", "num_envs"], 131_072),
    **dict.fromkeys(["batch_size", "episodes", "updates_per_step"], 1_048_576),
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
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} (at {place.filename}, line {place.lineno})"


def explain_yaml(error: Exception) -> str:
    """PyYAML names the file and the line, but not the usual causes, which an editor hides."""
    return f"This is not valid YAML: {error}\nSave it as UTF-8, and indent with spaces, not tabs."


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message about a misspelt `word`, or nothing."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""


def whole(value: Any) -> Any:
    """A float such as 1e5, which YAML and Hydra never read as an integer, as one."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def check_limits(**values: Any) -> None:
    for name, value in values.items():
        limit = LIMITS.get(name.rpartition(".")[2], math.inf)
        if isinstance(value, int | float) and value > limit:
            raise SkillstackError(f"{name} must be at most {limit:,}, not {value:,}.")


def check_counts(minimum: int = 1, /, **values: Any) -> None:
    wanted = f"a whole number, {minimum} or more"
    _check(values, wanted, lambda value: value >= minimum and isinstance(value, Integral))


def check_numbers(**values: Any) -> None:
    _check(values, "a finite number", math.isfinite)


def check_positive(**values: Any) -> None:
    _check(values, "a number above 0", lambda value: 0 < value < math.inf)


def check_not_negative(**values: Any) -> None:
    _check(values, "a number, 0 or more", lambda value: 0 <= value < math.inf)


def check_fractions(**values: Any) -> None:
    _check(values, "a number from 0 to 1", lambda value: 0 <= value <= 1)


def check_switches(**values: Any) -> None:
    for name, value in values.items():
        if not isinstance(value, bool):
            raise SkillstackError(f"{name} must be true or false, not {value!r}.")


def check_choices(options: Collection[str], /, **values: Any) -> None:
    for name, value in values.items():
        if not isinstance(value, str) or value not in options:
            raise SkillstackError(f"{name} must be {' or '.join(options)}, not {value!r}.")


def check_keys(prefix: str, section: Any, known: Collection[str]) -> None:
    if not isinstance(section, Mapping):
        raise SkillstackError(f"{prefix[:-1]} must be a mapping, not {section!r}.")
    for key in section:
        if key not in known:
            raise SkillstackError(
                f"Unknown config key '{prefix}{key}'.{suggestion(str(key), known)}"
            )


def _check(values: Mapping[str, Any], wanted: str, holds: Callable[[Any], bool]) -> None:
    for name, value in values.items():
        if isinstance(value, bool) or not isinstance(value, Real) or not holds(value):
            raise SkillstackError(f"{name} must be {wanted}, not {value!r}.")
