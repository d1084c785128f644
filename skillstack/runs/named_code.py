"""The modules that a config names, for the commands to import."""

from collections.abc import Collection
from pathlib import Path

from skillstack.core.errors import SkillstackError
from skillstack.core.user_modules import comes_from
from skillstack.runs.settings import Config
from skillstack.runs.targets import OWN_TARGETS, parts


def environment_modules(config: Config) -> list[str]:
    """From each id of the form MODULE:ID."""
    tasks = [each for each in config["env"]["tasks"].values() if isinstance(each, dict)]
    ids = [str(each.get("id")) for each in (config["env"], *tasks)]
    return [each.partition(":")[0] for each in ids if ":" in each]


def part_modules(config: Config) -> list[str]:
    targets = {str(part["_target_"]) for _, part in parts(config["levels"])}
    return sorted(targets - OWN_TARGETS)


def refuse_code_in_run(
    config: Config, run: Path, how_to_trust: str, trusted: Collection[str] = ()
) -> None:
    """trusted: modules that the user has named as well."""
    for module in environment_modules(config):
        if module not in trusted and comes_from(module, run):
            raise SkillstackError(
                f"This run's environment names the module {module}, which would come from inside "
                f"the run folder and would be run. If you trust it, {how_to_trust}."
            )
