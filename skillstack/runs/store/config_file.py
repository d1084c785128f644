"""A run's `config.yaml`. It is read as plain data, upgraded, and checked like a new one."""

from pathlib import Path

import yaml

from skillstack.core.errors import SkillstackError, located
from skillstack.core.reading import MAX_YAML_BYTES, check_size, read_yaml
from skillstack.core.writing import write_whole
from skillstack.runs.config.defaults import completed
from skillstack.runs.config.keys import Config, RunSteps
from skillstack.runs.config.run_steps import follow_steps, following
from skillstack.runs.config.schema import check_complete, normalized
from skillstack.runs.store.checkpoint import reading
from skillstack.runs.store.migrations import FORMAT_VERSION, check_format, upgrade_config

_KEYS_OF_A_RUN = {"env", "stack", "levels", "run_dir", "threads", "checkpoint_seconds"}


class _Dumper(yaml.SafeDumper):
    pass


_Dumper.add_representer(RunSteps, lambda dumper, steps: dumper.represent_int(int(steps)))


def read_config(path: Path) -> Config:
    with reading(path):
        config = read_yaml(path)
        if not isinstance(config, dict) or not config.keys() >= _KEYS_OF_A_RUN:
            raise SkillstackError(f"{path} is not the config of a skillstack run.")
        upgrade_config(config)
        check_format(config.pop("format"), path)
        follow_steps(config, [x for x in config.pop("follow_steps") if x.startswith("levels.")])
        with located(str(path)):
            config = completed(normalized(config))
            check_complete(config)
            for name, level in config["levels"].items():
                if not all(
                    isinstance(x, dict) and "_target_" in x for x in level["objectives"].values()
                ):
                    raise SkillstackError(f"Each of levels.{name}.objectives needs a _target_.")
    return config


def write_config(path: Path, config: Config) -> None:
    stored = {"format": FORMAT_VERSION, **config, "follow_steps": following(config)}
    content = yaml.dump(stored, Dumper=_Dumper, sort_keys=False).encode()
    check_size("The config", len(content), MAX_YAML_BYTES)
    write_whole(path, content)
