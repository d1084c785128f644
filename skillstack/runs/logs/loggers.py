"""Weights & Biases, MLflow and CSV, through TorchRL's loggers, which know no plots or resuming."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillstack.core.errors import needs_extra
from skillstack.core.writing import replacing, write_whole
from skillstack.runs.config.keys import Config, flatten, what_it_learns
from skillstack.runs.store.folder import RunFolder

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PROJECT = "skillstack"


class Log(ABC):
    """It keeps its files in `folder`, and goes on from the step `start`."""

    logger: Any  # TorchRL's

    def __init__(self, folder: Path, start: int):
        self.folder, self.start = folder, start

    def recall(self, name: str) -> str | None:
        """What `note` has kept: `run_id`, by which the service knows this run, or `last_step`."""
        file = self.folder / f"{name}.txt"
        if file.is_symlink() or not file.is_file() or file.stat().st_size > 100:
            return None
        return text if re.fullmatch(r"[\w-]+", text := file.read_text().strip()) else None

    def note(self, name: str, value: object) -> None:
        write_whole(self.folder / f"{name}.txt", str(value).encode())

    def last_step(self) -> int:
        """Of what it holds already. A service cannot forget the steps that a crash has lost."""
        return int(self.recall("last_step") or -1)

    @abstractmethod
    def open(self, config: Config) -> None: ...

    def scalars(self, scalars: dict[str, float], step: int) -> None:
        self.logger.log_metrics(scalars, step)
        self.note("last_step", step)

    @abstractmethod
    def plot(self, figure: "Figure", step: int) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


class WandbLog(Log):
    def open(self, config: Config) -> None:
        from torchrl.record.loggers.wandb import WandbLogger

        self.logger = WandbLogger(
            os.environ.get("WANDB_NAME", str(config["run_dir"])),
            save_dir=self.folder,
            id=self.recall("run_id"),
            project=os.environ.get("WANDB_PROJECT", PROJECT),
            log_env_packages=False,  # they would take the config's key `env`
        )
        self.note("run_id", self.logger.experiment.id)
        self.logger.log_hparams(config)

    def plot(self, figure: "Figure", step: int) -> None:
        # W&B takes a figure itself only once pyplot has been imported.
        figure.savefig(png := BytesIO(), format="png")
        image = import_module("wandb").Image(import_module("PIL.Image").open(png))
        self.logger.log_scalar("evaluation/episodes", image, step)

    def close(self) -> None:
        self.logger.experiment.finish()


class MLflowLog(Log):
    def open(self, config: Config) -> None:
        from torchrl.record.loggers.mlflow import MLFlowLogger

        # By default, a server that is down would hold up training for minutes.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "20")
        self.mlflow = import_module("mlflow")
        if earlier_id := self.recall("run_id"):  # TorchRL takes no run id, but MLflow reads this
            os.environ["MLFLOW_RUN_ID"] = earlier_id
        try:
            name = os.environ.get("MLFLOW_EXPERIMENT_NAME", PROJECT)
            self.logger = MLFlowLogger(name, self.mlflow.get_tracking_uri())
        finally:
            os.environ.pop("MLFLOW_RUN_ID", None)
        self.note("run_id", self.logger.experiment.info.run_id)
        # A parameter can never change, and so what may change on resuming is a tag.
        self.mlflow.set_tags({"mlflow.runName": config["run_dir"], "steps": config["steps"]})
        if not earlier_id:
            settings = flatten(what_it_learns(config))
            self.logger.log_hparams({_plain_name(key): value for key, value in settings})

    def scalars(self, scalars: dict[str, float], step: int) -> None:
        super().scalars({_plain_name(name): value for name, value in scalars.items()}, step)

    def plot(self, figure: "Figure", step: int) -> None:
        self.mlflow.log_figure(figure, f"plots/{step}.png")

    def close(self) -> None:
        self.mlflow.end_run()


class CSVLog(Log):
    def open(self, config: Config) -> None:
        from torchrl.record.loggers.csv import CSVLogger

        for file in [each for each in self.folder.rglob("*") if not each.is_dir()]:
            if file.is_symlink() or not file.is_file() or file.parent.name == "texts":
                file.unlink()  # TorchRL would write through a link, and writes the texts anew
        for file in self.folder.glob("scalars/**/*.csv"):  # later steps were lost in a crash
            lines = re.findall(r"(?m)^((\d+),.*\n)", file.read_text())
            kept = "".join(line for line, step in lines if int(step) <= self.start)
            write_whole(file, kept.encode())
        self.logger = CSVLogger(self.folder.name, str(self.folder.parent))
        self.logger.log_hparams(dict(flatten(config)))

    def last_step(self) -> int:
        return -1

    def scalars(self, scalars: dict[str, float], step: int) -> None:
        self.logger.log_metrics({_plain_name(name): x for name, x in scalars.items()}, step)

    def plot(self, figure: "Figure", step: int) -> None:
        with replacing(self.folder / "plots" / f"{step}.png") as draft:
            figure.savefig(draft)

    def close(self) -> None:
        for file in self.logger.experiment.files.values():
            file.close()


def _plain_name(name: str) -> str:
    """A user's key or task may have punctuation, which MLflow refuses, or lead to another folder.

    Each such character becomes its code, so that two names stay apart.
    """
    odd = r"[^\w./ -]|(?<![^/])[./]|[./]$"
    return re.sub(odd, lambda match: f"_{ord(match[0]):x}_", name)


LOGS: dict[str, type[Log]] = {"wandb": WandbLog, "mlflow": MLflowLog, "csv": CSVLog}


def check_logger(name: str) -> None:
    """A missing package is better found before training than after."""
    if name in ("wandb", "mlflow"):
        with needs_extra(f"logger={name}"):
            import_module(name)


class ExtraLog:
    """The config's logger, if it is not TensorBoard. Its first failure ends it, with a warning."""

    def __init__(self, run: RunFolder, config: Config, start: int, warn: Callable[[str], None]):
        self._name, self._warn, self._log = config["logger"], warn, None
        if self._name in LOGS and start < config["steps"]:
            self._log = LOGS[self._name](run.path / self._name, start)
        self._logged = -1  # the last step that an earlier command has sent
        self._attempt(lambda log: run.subfolder(self._name))
        self._attempt(lambda log: setattr(self, "_logged", log.last_step()))
        self._attempt(lambda log: log.open(config))

    def scalars(self, scalars: dict[str, float], step: int) -> None:
        if scalars and step > self._logged:
            self._attempt(lambda log: log.scalars(scalars, step))

    def plot(self, figure: "Figure", step: int) -> None:
        if step > self._logged:
            self._attempt(lambda log: log.plot(figure, step))

    def close(self) -> None:
        self._attempt(lambda log: log.close())

    def _attempt(self, call: Callable[[Log], object]) -> None:
        if (log := self._log) is None:
            return
        try:
            call(log)
        except Exception as error:  # each service has errors of its own
            self._log = None
            self._warn(
                f"logger={self._name} has failed, and training goes on with TensorBoard alone. "
                f"{type(error).__name__}: {error}"
            )
            with suppress(Exception):
                log.close()
