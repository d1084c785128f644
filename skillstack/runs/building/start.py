"""Whether a `train` command starts a run or resumes one, and with which config and weights."""

import shlex
from dataclasses import dataclass, field, replace

from skillstack.core.errors import SkillstackError, suggestion
from skillstack.runs.building.derived import derived
from skillstack.runs.building.loaded_levels import load_levels
from skillstack.runs.config.defaults import completed
from skillstack.runs.config.keys import Config, select
from skillstack.runs.config.request import Request
from skillstack.runs.config.resumption import resumption
from skillstack.runs.config.run_steps import retimed, total_steps
from skillstack.runs.config.schema import check_complete
from skillstack.runs.store.checkpoint import Checkpoint
from skillstack.runs.store.folder import RunFolder
from skillstack.runs.store.origin import Origin, changed_sources, digests


@dataclass(frozen=True)
class RunStart:
    config: Config
    sources: dict[str, Checkpoint]  # where each level that is not new has its weights
    checkpoint: Checkpoint | None = None  # the run's own, if it resumes
    origin: Origin | None = None  # to be stored, if it is new
    replaces_a_failed_start: bool = False
    warnings: list[str] = field(default_factory=list)


def find_start(wanted: Config, request: Request, folder: RunFolder) -> RunStart:
    """wanted: `request.config`, normalised."""
    if not folder.exists:
        return _new(derived(wanted, request), request)
    stored, origin = folder.read_config(), Origin.of_run(folder)
    if request.experiment:
        wanted = derived(wanted, request)
    config, conflicts, overruled = resumption(stored, origin, wanted, request)
    conflicts = conflicts or _changed_sources(stored, origin, wanted, request)
    began_with = origin and origin.digests.get("data")
    lacks_data = bool(began_with) and digests(stored, ["data"]).get("data") != began_with
    checkpoint = folder.checkpoint() if folder.has_checkpoint else None
    # A run that failed before its first checkpoint has nothing to lose to a corrected command.
    failed = checkpoint is not None and checkpoint.env_steps == 0 < total_steps(stored)
    if failed and request.experiment and (conflicts or overruled or lacks_data):
        return replace(_new(wanted, request), replaces_a_failed_start=True)
    if lacks_data:
        raise SkillstackError(
            f"{folder.path} learns from {stored['data']}, which has changed or moved since. Put "
            "that back as it was, or choose another run_dir."
        )
    if conflicts:
        path = shlex.quote(str(folder.path))
        raise SkillstackError(
            f"{folder.path} holds a run with a different config: {conflicts}. Choose another "
            f"run_dir, or delete that folder. `skillstack train run_dir={path}` resumes it with "
            "the config that it has."
        )
    if checkpoint is None:
        return _new(wanted, request)

    check_complete(config)
    warning = (
        "This run keeps the settings that it stored, where a new one from this command would "
        f"differ: {overruled}."
    )
    sources = dict.fromkeys(config["stack"], checkpoint)
    return RunStart(retimed(config), sources, checkpoint, warnings=[warning] * bool(overruled))


def _changed_sources(
    stored: Config, origin: Origin | None, wanted: Config, request: Request
) -> str:
    """Of the runs and files that this command names, as the run's first did."""
    named = [
        key
        for key in (origin.digests if origin else ())
        if key != "data"
        and (request.experiment or request.wrote(key))
        and str(select(wanted, key)) == str(select(stored, key))
    ]
    changed = changed_sources(stored, origin, named)
    return "; ".join(f"what {key} names has changed since the run began" for key in changed)


def _new(config: Config, request: Request) -> RunStart:
    check_complete(config)
    for key in request.for_unused_levels():
        level = key.split(".")[1]
        raise SkillstackError(
            f"{key} would have no effect: the stack has no level '{level}', only "
            f"{', '.join(config['stack'])}.{suggestion(level, config['stack'])}"
        )
    completed(config)  # to check it before any run is opened
    config, sources, methods = load_levels(config, request)
    config = retimed(completed(config))
    check_complete(config)
    origin = Origin(
        request.experiment, request.choices, dict(request.files), digests(config), methods
    )
    return RunStart(config, sources, origin=origin)
