"""The config with which a run goes on: the one that it stored, plus what the user has written.

Packaged defaults play no part, so a release that retunes them or adds a key stops no run.
"""

import copy
from typing import NamedTuple

from skillstack.runs.building.loaded_levels import with_stored_settings
from skillstack.runs.config.defaults import completed
from skillstack.runs.config.keys import (
    MISSING,
    OF_THE_COMMAND,
    Config,
    assign,
    differences,
    flatten,
    overlap,
)
from skillstack.runs.config.request import Request
from skillstack.runs.config.run_steps import following
from skillstack.runs.store.origin import Origin

SHOWN_DIFFERENCES = 3


class Resumption(NamedTuple):
    config: Config
    conflicts: str  # why this command asks for another run, if it does
    overruled: str  # the defaults of today that the stored config differs from


def resumption(
    stored: Config, origin: Origin | None, wanted: Config, request: Request
) -> Resumption:
    """wanted: `request.config`, normalised."""
    levels = {
        name: with_stored_settings(name, level, stored["levels"][name], request)
        if level.get("load") is not None and name in stored["levels"]
        else level
        for name, level in wanted["levels"].items()
    }
    wanted = completed(wanted | {"levels": levels})
    changed = differences(stored, wanted)
    changed |= {key: f"{key} is for no level of the stack" for key in request.for_unused_levels()}
    if changed and (reason := _other_request(origin or Origin(), request)):
        return Resumption(stored, f"{reason}: {_listed(changed)}", "")

    present = dict(flatten(wanted))
    removed = [key for key in request.removed if not any(overlap(key, x) for x in present)]
    conflicts = {
        key: text
        for key, text in changed.items()
        if request.wrote(key)
        or key.removesuffix("._target_") in request.choices
        or any(overlap(key, each) for each in removed)
    }

    config = copy.deepcopy(stored) | {key: wanted[key] for key in OF_THE_COMMAND}
    config |= {x: wanted[x] for x in ("steps", "checkpoint_seconds", "logger") if request.wrote(x)}
    config["evaluation"] = stored["evaluation"] | {
        key: value
        for key, value in wanted["evaluation"].items()
        if request.wrote(f"evaluation.{key}")
    }
    for key in {*following(stored)} - {*following(wanted)}:  # a length that is typed stays
        if key in present and request.wrote(key):
            assign(config, key, present[key])
    changed.pop("env.vectorization_mode", None)  # an upgrade's doing, and seldom of any effect
    if config["steps"] != wanted["steps"] != MISSING:
        changed = {"steps": f"steps was {config['steps']} and is now {wanted['steps']}"} | changed
    return Resumption(config, _listed(conflicts), _listed(changed) if request.experiment else "")


def _other_request(origin: Origin, request: Request) -> str | None:
    """How the command differs from the run's first, in more than single values."""
    if request.experiment not in (None, origin.experiment):
        verb = "was not made" if origin.experiment else "does not record being made"
        return f"it {verb} by experiment={request.experiment}"
    for name, content in request.files.items():
        if differences(origin.files.get(name, content), content):
            return f"your {name}.yaml has changed"
    for key, option in request.choices.items():
        if origin.choices.get(key, option) != option:
            return f"{key} was {origin.choices[key]}, not {option}"
    return None


def _listed(changes: dict[str, str]) -> str:
    phrases = list(changes.values())
    more = len(phrases) - SHOWN_DIFFERENCES
    return "; ".join(phrases[:SHOWN_DIFFERENCES]) + (f"; and {more} more" if more > 0 else "")
