"""`skillstack model`."""

import json
import sys
from argparse import Namespace
from contextlib import closing, redirect_stdout
from pathlib import Path

from tabulate import tabulate

from skillstack.commands.stored_run import open_with_environment
from skillstack.core.errors import SkillstackError
from skillstack.core.settings import Size, checked
from skillstack.core.writing import replacing
from skillstack.datasets.dataset import FileRows
from skillstack.datasets.episodes import from_episodes
from skillstack.levels.recorded import Rows
from skillstack.reports.model_errors import errors_figure
from skillstack.runs.building.construction import build_environment
from skillstack.runs.building.data import open_data
from skillstack.runs.config.run_steps import has_environment
from skillstack.runs.loading import load_model
from skillstack.runs.recording import recorded_episodes
from skillstack.runs.store.folder import RunFolder
from skillstack.runs.world_model import WorldModel
from skillstack.training.evaluation import step_limit

NUM_ENVS, STEPS, SEED = 16, 4000, 12345


def run(arguments: Namespace) -> None:
    model, folder = load_model(arguments.run, arguments.device), RunFolder(arguments.run)
    asked = None if arguments.horizon is None else checked(Size, "--horizon", arguments.horizon)
    with redirect_stdout(sys.stderr):  # environments print things
        errors = model.errors(_held_out(arguments, model, folder), asked)
    starts = errors.starts.tolist()
    horizon = len(starts)
    home = RunFolder(Path("runs/pretrained", folder.path.name)) if folder.packaged else folder
    with replacing(picture := arguments.out or home.subfolder("play") / "model.png") as draft:
        errors_figure(errors.model, errors.unchanged, *errors.example).savefig(draft, dpi=110)
    groups = {
        name: {
            "error": each.square().mean(-1).sqrt().tolist(),
            "nothing_changes": errors.unchanged[name].square().mean(-1).sqrt().tolist(),
            "last_error_by_entry": each[-1].tolist(),
        }
        for name, each in errors.model.items()
    }
    if arguments.json:
        print(
            json.dumps(
                {
                    "horizon": horizon,
                    "starts": starts,
                    "groups": groups,
                    "picture": str(picture),
                }
            )
        )
        return
    shown = sorted({step for step in (1, 5, 10, 25, horizon) if step <= horizon})
    rows = [
        [name, len(own["last_error_by_entry"])]
        + [f"{own['error'][x - 1]:.3g} ({own['nothing_changes'][x - 1]:.3g})" for x in shown]
        for name, own in groups.items()
    ]
    print(f"Root mean square error, over {starts[0]:,} starts. {starts[-1]:,} last to the horizon.")
    print("In brackets is the error of predicting no change. A useful model is below it.")
    headers = ["group", "size", f"{shown[0]} action ahead", *map(str, shown[1:])]
    print(tabulate(rows, headers, disable_numparse=True))
    print(f"Wrote {picture}")


def _held_out(arguments: Namespace, model: WorldModel, folder: RunFolder) -> Rows:
    config = folder.read_config()
    if arguments.data is not None:
        config = config | {
            "data": str(arguments.data),
            "env": config["env"] | {"reward": None, "id": None},
        }
        return open_data(config, model.spaces, check_bounds=False).rows
    if not has_environment(config):
        raise SkillstackError(
            "This run has no environment. Give --data PATH, of other episodes than it learned from."
        )
    stored = open_with_environment(arguments)
    with closing(build_environment(stored.config, NUM_ENVS, device=stored.stack.device)) as made:
        limit = step_limit(made, config["evaluation"]["max_steps"])
        episodes = recorded_episodes(stored.stack, made, STEPS, 0.0, limit, SEED)
        spaces = made.vector.single_observation_space, made.spaces.native_action
        return FileRows(from_episodes(episodes, *spaces), model.spaces)
