"""`skillstack train`: a Hydra app."""

import errno
import os
import re
import shlex
import signal
import sys
import threading
from pathlib import Path
from typing import Any, cast

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from skillstack.errors import FULL_DISK, SkillstackError, suggestion


def run(argv: list[str]) -> None:
    for argument in argv:
        if re.fullmatch(r"[^=]+=\[[^\]]*", argument):
            raise SkillstackError(f"The shell has split {argument}: quote it, or use no spaces.")
    sweeping = bool({"-m", "--multirun"} & set(argv))
    sys.argv = ["skillstack train", *(_for_hydra(argument, sweeping) for argument in argv)]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # raise errors, where Hydra would print a traceback
    try:
        _job()
    except (HydraException, OmegaConfBaseException) as error:
        raise SkillstackError(_explain(error)) from error


def _for_hydra(argument: str, sweeping: bool) -> str:
    """A path is taken as the shell gave it, and open mappings need no + for a new key."""
    path = re.fullmatch(r"(run_dir|motions|joint_map|levels\.\w+\.load)=([^'\"\[{].*)", argument)
    if path and path[2] != "null" and not (sweeping and "," in path[2]):
        return f"{path[1]}={QuotedString(path[2], Quote.single).with_quotes()}"
    return re.sub(r"^(?=env\.(kwargs|groups|tasks)[.=])", "++", argument)


@hydra.main(config_path="pkg://skillstack.configs", config_name="config", version_base="1.3")
def _job(composed: DictConfig) -> None:
    try:
        _train(composed)
    except (SkillstackError, OmegaConfBaseException, OSError) as error:
        if HydraConfig.get().mode == RunMode.MULTIRUN:
            raise  # Hydra goes on with the other jobs, and then says which one failed
        sys.exit(f"Error: {_explain(error)}")


def _unless_disk_error(failure: threading.ExceptHookArgs) -> None:
    """TensorBoard's thread also hands its error to the training loop, which reports it."""
    if not _is_full_disk(failure.exc_value):
        threading.__excepthook__(failure)


def _is_full_disk(error: BaseException | None) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _train(composed: DictConfig) -> None:
    threading.excepthook = _unless_disk_error
    if missing := sorted(OmegaConf.missing_keys(composed)):
        raise SkillstackError(f"This experiment needs {', '.join(f'{key}=...' for key in missing)}")
    config = cast(dict[str, Any], OmegaConf.to_container(composed, resolve=True))
    job = HydraConfig.get()
    typed = dict(override.lstrip("+").partition("=")[::2] for override in job.overrides.task)
    if job.mode == RunMode.MULTIRUN and "${" not in typed.get("run_dir", ""):
        config["run_dir"] = str(Path(str(config["run_dir"]), str(job.job.num)))

    from skillstack.runs.training import train  # slow, and of no use to --help or --cfg

    steps, stopped_by = train(config, typed)
    folder = shlex.quote(str(config["run_dir"]))
    if stopped_by:
        print(f"Saved {folder} at step {steps}. The same command resumes it.", file=sys.stderr)
        sys.exit(128 + signal.Signals[stopped_by])
    if int(os.environ.get("RANK", 0)) == 0:
        advice = f"Next: skillstack eval {folder}, or skillstack play {folder}"
        print(f"{folder} is at step {steps}. {advice}")


def _explain(error: Exception) -> str:
    """The message with advice where there is some, and without the parts that are about Hydra."""
    if _is_full_disk(error):
        return f"{error}. {FULL_DISK}"
    if isinstance(error, MissingConfigException) and error.options:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        more = " Skillstack's 'sweeps' extra has joblib and submitit." * (group == "hydra/launcher")
        return f"There is no {group} '{name}'. There are {', '.join(error.options)}.{more}"
    cause = error.__cause__
    if isinstance(cause, OmegaConfBaseException) and "is not in struct" in str(cause):
        siblings = map(str, cast(DictConfig, cause.parent_node))
        return f"Unknown config key '{cause.full_key}'.{suggestion(str(cause.key), siblings)}"
    return str(error).partition("\n\nConfig search path")[0].strip()
