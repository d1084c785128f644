"""Copy a run's config, weights and kept files alone: python -m scripts.strip_run RUN COPY."""

import sys

from skillstack.runs.folder import RunFolder
from skillstack.runs.loading import open_run

if __name__ == "__main__":
    source, target = sys.argv[1:]
    run, copy = open_run(source, "cpu", trust=False), RunFolder(target)
    copy.path.mkdir(parents=True)
    copy.save(run.stack, run.env_steps, resume=None)
    original = RunFolder(source)
    kept = original.robot, original.maze, original.motions
    copy.keep(*(each.read_bytes() if each.is_file() else None for each in kept))
    copy.write_config(original.read_config() | {"run_dir": target})
