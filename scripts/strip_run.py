"""Copy a run's config, weights and robot, and no more: python -m scripts.strip_run RUN COPY."""

import sys

from skillstack.runs.folder import RunFolder
from skillstack.runs.loading import open_run

if __name__ == "__main__":
    source, target = sys.argv[1:]
    run, copy = open_run(source, "cpu", trust=False), RunFolder(target)
    copy.path.mkdir(parents=True)
    copy.save(run.stack, run.env_steps, resume=None)
    original = RunFolder(source)
    copy.keep_robot(original.robot.read_bytes() if original.robot.is_file() else None)
    copy.write_config(original.read_config() | {"run_dir": target})
