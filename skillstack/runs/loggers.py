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
from skillstack.runs.settings import Config, flatten, what_it_learns

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PROJECT = "skillstack"


class Log(ABC):
    """It keeps its files in `folder`, and goes on from the step `start`."""

    logger: Any  # TorchRL's

    def __init__(self, folder: Path, start: int):
        self.folder, self.start, self._id_file = folder, start, folder / "run_id.txt"

    @property
    def earlier_id(self) -> str | None:
        """What the service calls this run, if it has logged there before."""
        return self._id_file.read_text().strip() or None if self._id_file.exists() else None

    @abstractmethod
    def open(self, config: Config) -> None: ...

    def scalars(self, scalars: dict[str, float], step: int) -> None:
        self.logger.log_metrics(scalars, step)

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
            id=self.earlier_id,
            project=os.environ.get("WANDB_PROJECT", PROJECT),
            log_env_packages=False,  # they would take the config's key `env`
        )
        self._id_file.write_text(self.logger.experiment.id)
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
        if self.earlier_id:  # TorchRL takes no run id, but MLflow reads this
            os.environ["MLFLOW_RUN_ID"] = self.earlier_id
        try:
            name = os.environ.get("MLFLOW_EXPERIMENT_NAME", PROJECT)
            self.logger = MLFlowLogger(name, self.mlflow.get_tracking_uri())
        finally:
            os.environ.pop("MLFLOW_RUN_ID", None)
        self._id_file.write_text(self.logger.experiment.info.run_id)
        # A parameter can never change, and so what may change on resuming is a tag.
        self.mlflow.set_tags({"mlflow.runName": config["run_dir"], "steps": config["steps"]})
        if self.start == 0:
            self.logger.log_hparams(dict(flatten(what_it_learns(config))))

    def scalars(self, scalars: dict[str, float], step: int) -> None:
        """MLflow refuses most punctuation, which the name of a user's task may have."""
        super().scalars({re.sub(r"[^\w./ -]", "_", x): y for x, y in scalars.items()}, step)

    def plot(self, figure: "Figure", step: int) -> None:
        self.mlflow.log_figure(figure, f"plots/{step}.png")

    def close(self) -> None:
        self.mlflow.end_run()


class CSVLog(Log):
    def open(self, config: Config) -> None:
        from torchrl.record.loggers.csv import CSVLogger

        for file in self.folder.glob("scalars/**/*.csv"):  # later steps were lost in a crash
            lines = re.findall(r"(?m)^((\d+),.*\n)", file.read_text())
            file.write_text("".join(line for line, step in lines if int(step) <= self.start))
        self.logger = CSVLogger(self.folder.name, str(self.folder.parent))
        self.logger.log_hparams(dict(flatten(config)))

    def plot(self, figure: "Figure", step: int) -> None:
        (self.folder / "plots").mkdir(exist_ok=True)
        figure.savefig(self.folder / "plots" / f"{step}.png")

    def close(self) -> None:
        for file in self.logger.experiment.files.values():
            file.close()


LOGS: dict[str, type[Log]] = {"wandb": WandbLog, "mlflow": MLflowLog, "csv": CSVLog}


def check_logger(name: str) -> None:
    """A missing package is better found before training than after."""
    if name in ("wandb", "mlflow"):
        with needs_extra(f"logger={name}"):
            import_module(name)


class ExtraLog:
    """The config's logger, if it is not TensorBoard. Its first failure ends it, with a warning."""

    def __init__(self, run: Path, config: Config, start: int, warn: Callable[[str], None]):
        self._name, self._warn, self._log = config["logger"], warn, None
        if self._name in LOGS and start < config["steps"]:
            self._log = LOGS[self._name](run / self._name, start)
        self._attempt(lambda log: log.folder.mkdir(exist_ok=True))
        self._attempt(lambda log: log.open(config))

    def scalars(self, scalars: dict[str, float], step: int) -> None:
        if scalars:
            self._attempt(lambda log: log.scalars(scalars, step))

    def plot(self, figure: "Figure", step: int) -> None:
        self._attempt(lambda log: log.plot(figure, step))

    def close(self) -> None:
        self._attempt(lambda log: log.close())

    def _attempt(self, call: Callable[[Log], None]) -> None:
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
