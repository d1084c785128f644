"""`skillstack train`: a Hydra app."""

import gc
import os
import re
import shlex
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import hydra
import yaml
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from skillstack.commands.config_files import use_for_own_files
from skillstack.commands.failures import is_full_disk, keep_mujoco_log_off_disk, message_for
from skillstack.core.errors import SkillstackError, explain_yaml, suggestion
from skillstack.core.user_modules import make_importable


def run(argv: list[str]) -> None:
    for argument in argv:
        if re.fullmatch(r"[^=]+=\[[^\]]*", argument):
            raise SkillstackError(f"The shell has split {argument}: quote it, or use no spaces.")
        make_importable(re.findall(r"pkg://(\w+)", argument))
    sweeping = bool({"-m", "--multirun"} & set(argv))
    sys.argv = ["skillstack train", *(_for_hydra(argument, sweeping) for argument in argv)]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # raise errors, where Hydra would print a traceback
    use_for_own_files()
    try:
        _job()
    except (HydraException, OmegaConfBaseException) as error:
        raise SkillstackError(_explain(error)) from error
    except yaml.YAMLError as error:
        raise SkillstackError(explain_yaml(error)) from error


def _for_hydra(argument: str, sweeping: bool) -> str:
    """A path is taken as the shell gave it, and open mappings need no + for a new key."""
    keys = r"run_dir|motions|joint_map|robot|scene|maze|levels\.\w+\.load(?:_model)?"
    path = re.fullmatch(rf"({keys})=([^'\"\[{{].*)", argument)
    if path and path[2] != "null" and not (sweeping and "," in path[2]):
        return f"{path[1]}={QuotedString(path[2], Quote.single).with_quotes()}"
    return re.sub(r"^(?=env\.(kwargs|groups|tasks)[.=])", "++", argument)


class LauncherAdvice(Callback):
    """Speaks before a sweep is launched, since what its jobs print goes to log files."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        launcher = config.hydra.launcher
        asked = any(launcher.get(key) for key in ("gpus_per_node", "gpus_per_task", "gres"))
        if "submitit" in launcher._target_ and config.device == "auto" and not asked:
            print(
                "Warning: submitit shows its jobs no GPU unless it is told to, so device=auto will "
                "take the CPU. Add hydra.launcher.gpus_per_node=1, or say device=cpu.",
                file=sys.stderr,
            )


@hydra.main(config_path="pkg://skillstack.configs", config_name="config", version_base="1.3")
def _job(composed: DictConfig) -> float | None:
    """Returns the run's score, for a sweeper such as Optuna."""
    try:
        return _train(composed)
    except Exception as error:
        is_omegaconf = isinstance(error, OmegaConfBaseException)
        message = _explain(error) if is_omegaconf else message_for(error)
        # In a sweep, Hydra goes on with the other jobs, and then says which one failed.
        if message is None or HydraConfig.get().mode == RunMode.MULTIRUN:
            raise
        sys.exit(f"Error: {message}")


def _unless_disk_error(failure: threading.ExceptHookArgs) -> None:
    """TensorBoard's thread also hands its error to the training loop, which reports it."""
    if not is_full_disk(failure.exc_value):
        threading.__excepthook__(failure)


@contextmanager
def _importing() -> Iterator[None]:
    """Modules never become garbage. Searching them for it costs a run a second, or more."""
    is_first = "skillstack.runs.training" not in sys.modules
    gc.disable()
    try:
        yield
    finally:
        if is_first:
            gc.freeze()
        gc.enable()


def _train(composed: DictConfig) -> float | None:
    with _importing():  # these are slow, and of no use to --help or --cfg
        from skillstack.commands.composition import current_request, typed_overrides
        from skillstack.commands.ending import closing_message
        from skillstack.runs.training import train

    keep_mujoco_log_off_disk()
    threading.excepthook = _unless_disk_error
    request, job = current_request(composed), HydraConfig.get()
    config = request.config
    if job.mode == RunMode.MULTIRUN:
        numbered = Path(str(config["run_dir"]), str(job.job.num))
        has_own = any(re.match(r"\+*run_dir=.*\$\{", each) for each in typed_overrides())
        if config["run_dir"] and not has_own:
            config["run_dir"] = str(numbered)
        if config["threads"] is None and "BasicLauncher" not in job.launcher._target_:
            config["threads"] = 1  # jobs side by side would fight for the cores

    optimizes = job.mode == RunMode.MULTIRUN and "BasicSweeper" not in job.sweeper._target_
    steps, stopped_by, score = train(request, needs_score=optimizes)
    if stopped_by:
        folder = shlex.quote(str(config["run_dir"]))
        print(f"Saved {folder} at step {steps}. The same command resumes it.", file=sys.stderr)
        number = signal.Signals[stopped_by]
        if stopped_by == "SIGUSR2" and callable(requeue := signal.getsignal(number)):
            requeue(number, None)  # submitit's own handler, which training had replaced
        sys.exit(128 + number)
    if int(os.environ.get("RANK", 0)) == 0:
        print(closing_message(str(config["run_dir"]), steps))
    return score


def _explain(error: Exception) -> str:
    """The message with advice where there is some, and without the parts that are about Hydra."""
    if isinstance(error, MissingConfigException) and error.options:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        more = " Skillstack's 'sweeps' extra has joblib and submitit." * (group == "hydra/launcher")
        return f"There is no {group} '{name}'. There are {', '.join(error.options)}.{more}"
    cause = error.__cause__
    if isinstance(cause, OmegaConfBaseException) and "is not in struct" in str(cause):
        siblings = map(str, cast(DictConfig, cause.parent_node))
        return f"Unknown config key '{cause.full_key}'.{suggestion(str(cause.key), siblings)}"
    return str(error).partition("\n\nConfig search path")[0].strip()
