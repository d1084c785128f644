"""`skillstack record`."""

import tempfile
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from skillstack.commands.stored_run import open_with_environment
from skillstack.core.errors import SkillstackError
from skillstack.core.settings import Count, Natural, NotNegative, checked
from skillstack.core.writing import DRAFTS, publish
from skillstack.runs.building.construction import build_environment
from skillstack.runs.building.data import provenance_of_run
from skillstack.runs.recording import recorded_episodes
from skillstack.runs.store.folder import RunFolder
from skillstack.training.evaluation import step_limit

NUM_ENVS = 16


def run(arguments: Namespace) -> None:
    from skillstack.datasets.minari_files import write_minari  # an extra

    steps, seed = (
        checked(Count, "--steps", arguments.steps),
        checked(Natural, "--seed", arguments.seed),
    )
    noise, out = checked(NotNegative, "--noise", arguments.noise), arguments.out.absolute()
    if out.is_symlink() or (out.exists() and (not out.is_dir() or any(out.iterdir()))):
        raise SkillstackError(f"{arguments.out} exists already. Choose a new or an empty folder.")
    stored = open_with_environment(arguments)
    out.parent.mkdir(parents=True, exist_ok=True)
    with (
        closing(
            build_environment(stored.config, NUM_ENVS, device=stored.stack.device)
        ) as environment,
        tempfile.TemporaryDirectory(prefix=DRAFTS, dir=out.parent) as drafts,
    ):
        limit = step_limit(
            environment, arguments.max_steps or stored.config["evaluation"]["max_steps"]
        )
        episodes = recorded_episodes(stored.stack, environment, steps, noise, limit, seed)
        spaces = environment.vector.single_observation_space, environment.spaces.native_action
        made = provenance_of_run(RunFolder(arguments.run))
        metadata = {
            "algorithm_name": "skillstack",
            "description": f"A policy in {stored.config['env']['id']}, with noise of {noise}.",
            "action_repeat": made.action_repeat,
            "rewards_of": made.rewards_of,
        }
        count = write_minari(draft := Path(drafts, out.name), episodes, spaces, metadata)
        publish(draft, out)
    print(f"Wrote {steps:,} steps in {count:,} episodes to {arguments.out}")
