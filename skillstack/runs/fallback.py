"""The `auto_...` learner configs: SVG, or TD-MPC2 where a command needs it.

Their experiments were released on TD-MPC2, and a command written for that must go on working. So
such a config has the keys of both learners, and TD-MPC2's own values under `fallback`. A run stores
only the learner that was chosen.
"""

from typing import NamedTuple

from skillstack.runs.arguments import parameters
from skillstack.runs.request import Request
from skillstack.runs.settings import Config

# Experiments set these for whichever learner they have.
COMMON_KEYS = ("observations", "hide", "angles", "learning_rate")


class Choice(NamedTuple):
    config: Config
    notes: list[str]  # for the user, on each fallback


def choose_learners(config: Config, request: Request, refusal: str = "") -> Choice:
    """`config` with one learner in each level.

    refusal: the error with which the first choice could not be built, which starts with its key.
    """
    levels, notes = dict(config["levels"]), []
    for name, level in config["levels"].items():
        both, key = level.get("learner"), f"levels.{name}.learner"
        if not (isinstance(both, dict) and isinstance(both.get("fallback"), dict)):
            continue
        both = dict(both)
        fallback, own_keys = both.pop("fallback"), parameters(both.get("_target_"))
        extra = [each for each in fallback if each not in own_keys and not each.startswith("_")]
        reason = refusal if refusal.startswith(f"levels.{name}:") else ""
        for each in extra:
            if request.wrote(f"{key}.{each}"):
                reason = f"SVG has no setting {each}."
        if reason or not own_keys or both["_target_"] == fallback["_target_"]:
            common = {each: both[each] for each in COMMON_KEYS if each in both}
            learner = _with_written(fallback | common, both, key, request)
        else:
            learner = {each: value for each, value in both.items() if each not in extra}
        if reason and level.get("load") is None:
            notes.append(f"levels.{name} learns with TD-MPC2 in place of SVG. {reason}")
        levels[name] = level | {"learner": learner}
    return Choice(config | {"levels": levels}, notes)


def _with_written(base: Config, composed: Config, prefix: str, request: Request) -> Config:
    """`base`, but with the values of `composed` that the user wrote."""
    merged = dict(base)
    for name, value in composed.items():
        if request.wrote(key := f"{prefix}.{name}"):
            nested = isinstance(value, dict) and isinstance(base.get(name), dict)
            merged[name] = _with_written(base[name], value, key, request) if nested else value
    return merged
