"""What a run was made from, so that a later command can tell what has changed since."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skillstack.core.errors import SkillstackError
from skillstack.motion.sources import BUNDLED, FORMATS, clip_files, parse_sources
from skillstack.runs.checkpoint import Checkpoint
from skillstack.runs.files import file_digest
from skillstack.runs.folder import RunFolder
from skillstack.runs.kept_files import HUMANOID_ENVS, ROBOT_ENVS, TRACKING_ENV, maze_file
from skillstack.runs.request import Request
from skillstack.runs.settings import Config
from skillstack.runs.targets import parts
from skillstack.sim.legged.archive import files_of, locate

AFRESH = "To start afresh with it, choose another run_dir or delete this one."


@dataclass(frozen=True)
class Origin:
    """Its fields are stored in a run's `origin.json`. Runs of format 1 have none."""

    experiment: str | None
    choices: Mapping[str, str]  # as in `Request`
    files: Mapping[str, Config]  # as in `Request`
    digests: Mapping[str, str]  # of what each `load`, `motions`, `robot` and such named

    @classmethod
    def of(cls, request: Request, config: Config) -> "Origin":
        return cls(request.experiment, request.choices, request.files, _digests(config))


def changed_sources(config: Config, origin: Origin | None, own: Checkpoint) -> Iterator[str]:
    """Warnings for a resumed run, which keeps its copies. A source that is gone gets none."""
    now = _digests(config)
    if origin is None:
        changed = _changed_without_record(config, own, now)
    else:
        changed = [key for key, digest in now.items() if origin.digests.get(key, digest) != digest]
    for key in changed:
        what = "run" if key.endswith(".load") else "source"
        yield (
            f"The {what} that {key} names has changed since this run took its copy, and this run "
            f"keeps the old one. {AFRESH}"
        )


def _changed_without_record(config: Config, own: Checkpoint, now: Mapping[str, str]) -> list[str]:
    """What format 1 can show: a frozen level equals its source, and clips can be counted."""
    changed = []
    for name, level in config["levels"].items():
        key, weights = f"levels.{name}.load", own.weights[name]
        if key in now and level["frozen"] is not False and now[key] != own.digest(name):
            changed.append(key)
        for objective, part in level["objectives"].items():
            key = f"levels.{name}.objectives.{objective}.motions"
            if key in now:
                prefix = f"objectives.{objective}.reference"
                sources = weights[f"{prefix}.clip_source"][weights[f"{prefix}.clip_mirrored"] == 0]
                counts = _clip_files(part).items()
                changed += [key] * any((sources == n).sum() != len(x) for n, x in counts)
    return changed


def _digests(config: Config) -> dict[str, str]:
    found, kwargs = {}, config["env"]["kwargs"]
    formats = FORMATS if config["env"]["id"] in HUMANOID_ENVS else FORMATS[:1]
    for name, level in config["levels"].items():
        if level["load"] is not None:
            with suppress(SkillstackError, KeyError):
                found[f"levels.{name}.load"] = RunFolder(level["load"]).checkpoint().digest(name)
    for key, part in parts(config["levels"], "levels"):
        if part["_target_"] == "skillstack.AMP":
            with suppress(SkillstackError, OSError):
                clips = [x for files in _clip_files(part, formats).values() for x in files]
                found[f"{key}.motions"] = _digest(clips)
            with suppress(OSError):
                if part["joint_map"] is not None:
                    found[f"{key}.joint_map"] = _digest([Path(part["joint_map"]).expanduser()])
    if config["env"]["id"] in ROBOT_ENVS and "robot" in kwargs:
        with suppress(SkillstackError, OSError):
            found["env.kwargs.robot"] = _digest(files_of(locate(kwargs["robot"])))
    if config["env"]["id"] == TRACKING_ENV and "motions" in kwargs:
        with suppress(SkillstackError, OSError):
            clips = [x for files in _clip_files(kwargs, formats).values() for x in files]
            found["env.kwargs.motions"] = _digest(clips)
    with suppress(SkillstackError, OSError):
        if maze := maze_file(config):
            found["env.kwargs.maze"] = _digest([maze])
    return found


def _clip_files(settings: Config, formats: Sequence[str] = FORMATS[:1]) -> dict[int, list[Path]]:
    """By the index of each entry of `motions` that is not bundled."""
    sources = enumerate(parse_sources(settings["motions"]))
    return {n: clip_files(each.path, formats) for n, each in sources if each.path not in BUNDLED}


def _digest(files: list[Path]) -> str:
    each = sorted(file_digest(file) for file in files)
    return hashlib.sha256(" ".join(each).encode()).hexdigest()
