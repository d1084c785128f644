"""What `skillstack train` says when it has finished."""

import shlex

from skillstack.runs.config.run_steps import has_environment, offline_steps, real_steps
from skillstack.runs.config.trust import needs_trust
from skillstack.runs.store.folder import RunFolder
from skillstack.runs.store.kept_files import robot_environments
from skillstack.runs.store.origin import Origin


def closing_message(run_dir: str, steps: int) -> str:
    """How far the run is, and the commands that show what it has learned."""
    folder = RunFolder(run_dir)
    config, name = folder.read_config(), shlex.quote(run_dir)
    run = name + " --trust" * needs_trust(config, folder.path)
    state = f"is at step {steps}" if steps else "is saved, with nothing to train"
    if offline := offline_steps(config):
        state = f"has taken {offline} offline steps and {real_steps(config, steps)} real ones"
    commands = [f"eval {run}", f"play {run}"]
    if not has_environment(config):
        commands = [f"model {run} --data HELD_OUT_DATA"]
    elif (Origin.of_run(folder) or Origin()).experiment == "pretrain":
        commands = [f"model {run}", f"train experiment=adapt pretrained={name} reward=MODULE.NAME"]
    elif robot_environments(config):
        commands.append(f"drive {run}")
    return f"{name} {state}. Next: " + ", or ".join(f"skillstack {each}" for each in commands)
