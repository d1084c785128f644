"""What Hydra has composed a config from: overrides, the user's own files, and packaged ones."""

from collections.abc import Iterator
from typing import Any, cast

from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from skillstack.core.errors import SkillstackError
from skillstack.runs.config.keys import Config, flatten, overlap
from skillstack.runs.config.request import Request
from skillstack.runs.config.run_steps import follow_steps

PACKAGED = ("skillstack.configs", "hydra.conf", "")  # the last holds Hydra's structured configs


def typed_overrides() -> list[str]:
    """As they were typed: reading them one by one would resolve their interpolations."""
    return cast(list[str], OmegaConf.to_container(HydraConfig.get().overrides.task))


def resolved(composed: DictConfig) -> Config:
    """As plain dictionaries, in which the schedules that were written to follow `steps` say so."""
    config = cast(Config, OmegaConf.to_container(composed, resolve=True))
    written = flatten(cast(Config, OmegaConf.to_container(composed)).get("levels"), "levels")
    follow_steps(
        config, [x for x, value in written if x.endswith(".steps") and value == "${steps}"]
    )
    return config


def current_request(composed: DictConfig) -> Request:
    """Of the Hydra job that is running."""
    job = HydraConfig.get()
    overrides, picked = typed_overrides(), dict(job.runtime.choices)
    if "experiment" in composed:
        raise SkillstackError(
            f"experiment/{picked['experiment']}.yaml must begin with the line "
            "'# @package _global_'. Without it, Hydra puts its keys under `experiment`."
        )
    files, from_files, file_groups = _own_files(job.job.config_name, overrides)
    typed, removed, typed_groups = [], [], []
    for override in OverridesParser.create().parse_overrides(overrides):
        key = override.get_key_element().lstrip("+~")
        if override.is_delete():
            removed.append(key.rpartition("@")[2])
        elif key in picked:
            typed_groups.append(key)
        else:
            typed += [leaf for leaf, _ in flatten(override.value(), key)] or [key]
    if "method" in typed_groups:  # it stands for the objective that it picks
        typed_groups += [key for key in picked if key.startswith("objective@")]

    def choices(groups: list[str]) -> dict[str, str]:
        return {
            key.partition("@")[2]: picked[key] for key in groups if "@" in key and key in picked
        }

    return Request(
        resolved(composed),
        typed,
        removed,
        from_files,
        files,
        experiment=picked["experiment"] if "experiment" in typed_groups + file_groups else None,
        typed_choices=choices(typed_groups),
        file_choices=choices(file_groups),
    )


def _own_files(
    primary: str | None, overrides: list[str]
) -> tuple[dict[str, Config], list[str], list[str]]:
    """What each holds, the keys that they have the last word on, and the groups they pick from."""
    loader = GlobalHydra.instance().config_loader()
    if all(source.path in PACKAGED for source in loader.get_sources()):
        return {}, [], []  # without reading every file once more, which takes a while
    files: dict[str, Config] = {}
    keys: list[str] = []
    groups: list[str] = []
    for entry in loader.compute_defaults_list(primary, overrides, RunMode.RUN).defaults:
        name, package = entry.config_path, entry.package
        if overlap(package, "hydra"):
            continue
        source = next(each for each in loader.get_sources() if each.is_config(name))
        content = cast(Config, OmegaConf.to_container(source.load_config(name).config))
        content.pop("hydra", None)
        settings = {key: value for key, value in content.items() if key != "defaults"}
        own = [key for key, _ in flatten(settings, package)]
        keys = [key for key in keys if not any(overlap(key, each) for each in own)]
        if source.path not in PACKAGED:
            files[name] = {package: content} if package else content
            keys += own
            groups += _groups(content.get("defaults", []))
    return files, keys, groups


def _groups(defaults: list[Any]) -> Iterator[str]:
    """From entries such as `override /learner@levels.task.learner: sac`."""
    for entry in defaults:
        if isinstance(entry, dict):
            yield from (key.split()[-1].lstrip("/") for key in entry)
