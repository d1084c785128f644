"""Whether a `train` command starts a run or resumes one, and with which config and weights."""

import shlex
from dataclasses import dataclass, field, replace

from skillstack.core.errors import SkillstackError, suggestion
from skillstack.runs.arguments import check_arguments, completed
from skillstack.runs.checkpoint import Checkpoint
from skillstack.runs.folder import RunFolder
from skillstack.runs.loaded_levels import load_levels
from skillstack.runs.named_code import environment_modules, part_modules, refuse_code_in_run
from skillstack.runs.origin import Origin, changed_sources
from skillstack.runs.request import Request
from skillstack.runs.resumption import resumption
from skillstack.runs.settings import Config, check_settings
from skillstack.runs.targets import refuse_foreign_code


@dataclass(frozen=True)
class Start:
    config: Config
    sources: dict[str, Checkpoint]  # where each level that is not new has its weights
    checkpoint: Checkpoint | None = None  # the run's own, if it resumes
    origin: Origin | None = None  # to be stored, if it is new
    replaces_a_failed_start: bool = False
    warnings: list[str] = field(default_factory=list)


def find_start(wanted: Config, request: Request, folder: RunFolder) -> Start:
    """wanted: `request.config`, normalised."""
    if not folder.exists:
        return _new(wanted, request)
    stored, record = folder.read_config(), folder.read_origin()
    origin = None if record is None else Origin(**record)
    config, conflicts, overruled = resumption(stored, origin, wanted, request)
    checkpoint = folder.checkpoint() if folder.has_checkpoint else None
    # A run that failed before its first checkpoint has nothing to lose to a corrected command.
    failed = checkpoint is not None and checkpoint.env_steps == 0 < stored["steps"]
    if failed and request.experiment and (conflicts or overruled):
        return replace(_new(wanted, request), replaces_a_failed_start=True)
    if conflicts:
        path = shlex.quote(str(folder.path))
        raise SkillstackError(
            f"{folder.path} holds a run with a different config: {conflicts}. Choose another "
            f"run_dir, or delete that folder. `skillstack train run_dir={path}` resumes it as it "
            "was."
        )
    if checkpoint is None:
        return _new(wanted, request)

    check_settings(config)
    if not config["trust"]:
        refuse_foreign_code(config["levels"], "add trust=true", part_modules(wanted))
        refuse_code_in_run(config, folder.path, "add trust=true", environment_modules(wanted))
    warnings = list(changed_sources(config, origin, checkpoint))
    if overruled:
        warnings.append(
            "This run keeps the settings that it stored, where a new one from this command would "
            f"differ: {overruled}."
        )
    return Start(config, dict.fromkeys(config["stack"], checkpoint), checkpoint, warnings=warnings)


def _new(config: Config, request: Request) -> Start:
    check_settings(config)
    for key in request.for_unused_levels():
        level = key.split(".")[1]
        raise SkillstackError(
            f"{key} would have no effect: the stack has no level '{level}', only "
            f"{', '.join(config['stack'])}.{suggestion(level, config['stack'])}"
        )
    check_arguments(completed(config))  # before any run is opened, and again with its settings
    config, sources = load_levels(config, request)
    config = completed(config)
    check_arguments(config)
    return Start(config, sources, origin=Origin.of(request, config))
