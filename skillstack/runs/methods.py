"""Sorting runs into methods, whose runs differ only by seed, and naming those."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from skillstack.core.errors import SkillstackError
from skillstack.runs.store.contents import BODY, Content, contents
from skillstack.runs.store.folder import RunFolder

Described = dict[str, str]
MAX_SETTINGS_IN_NAME = 3  # beyond that, a name has only as many as it needs
OBJECTIVES, ENVIRONMENT = "objectives", "env.id"
MEASURING = [f"evaluation.{key}" for key in ("episodes", "max_steps", "cell_size")]


def grouped(
    runs: Iterable[RunFolder], labels: Sequence[str] | None = None, ignored: Collection[str] = ()
) -> dict[str, list[RunFolder]]:
    """Methods by their names, in the order of their first runs.

    labels: names in place of the automatic ones.
    ignored: keys in which the runs of one method may differ.
    """
    found = {run: _contents(run) for run in runs}
    members = defaultdict(list)
    for run, settings in zip(found, _named(list(found.values()), ignored), strict=True):
        members[frozenset(settings.items())].append(run)
    names = method_names([dict(sorted(each)) for each in members])
    if labels and not len(labels) == len(set(labels)) == len(names):
        raise SkillstackError(
            f"Give one --label for each method, all different, in this order: {'; '.join(names)}."
        )
    return dict(zip(labels or names, members.values(), strict=True))


def method_names(methods: Sequence[Described]) -> list[str]:
    """A name begins with the environment, the objectives and the learner, where those vary.

    Then come the settings that differ among the methods which have all those in common.
    """
    kinds = [x for x in _varied(methods) if x in (ENVIRONMENT, OBJECTIVES) or _is_learner(x)]
    kinds = _needed(kinds, methods) if len(kinds) > MAX_SETTINGS_IN_NAME else kinds
    names = []
    for own in methods:
        alike = [each for each in methods if all(each.get(x) == own.get(x) for x in kinds)]
        keys = _varied(alike)
        keys = _needed(keys, alike) if len(keys) > MAX_SETTINGS_IN_NAME else keys
        parts = [_value(key, own) for key in kinds if own.get(key)]
        parts += [f"{_short(key, alike)}={_value(key, own)}" for key in keys]
        names.append(", ".join(parts) or own[OBJECTIVES] or own[ENVIRONMENT])
    repeats = Counter(names)  # two modules may have classes of one name
    return [name + f" ({n + 1})" * (repeats[name] > 1) for n, name in enumerate(names)]


def _contents(run: RunFolder) -> dict[str, Content]:
    """What it has learned from, and how it is measured."""
    config = run.read_config()
    objectives = [name for x in config["levels"].values() for name in x["objectives"]]
    more = {key: config["evaluation"][key.partition(".")[2]] for key in MEASURING}
    more = {key: x if x is None else f"{x:g}" for key, x in more.items()}
    more[OBJECTIVES] = " + ".join(objectives)
    return contents(run, run.checkpoint()) | {x: Content(str(y), str(y)) for x, y in more.items()}


def _named(runs: list[dict[str, Content]], ignored: Collection[str]) -> list[Described]:
    """Each content by the first name that it has, with a number if another has that name too."""
    # The body is for what no key shows, such as an edited file of the user's environment.
    apart = {frozenset((x, y.value) for x, y in run.items() if x != BODY) for run in runs}
    with_body = {frozenset((x, y.value) for x, y in run.items()) for run in runs}
    if len(apart) == len(with_body) or not all(BODY in run for run in runs):
        ignored = [*ignored, BODY]
    names: dict[str, dict[str, str]] = defaultdict(dict)
    for key, (value, name) in (pair for run in runs for pair in run.items()):
        if value not in (own := names[key]):
            own[value] = (
                f"{name} #{len(own) + 1}".strip()
                if name in ("", *own.values()) and key != OBJECTIVES
                else name
            )
    return [{x: names[x][y.value] for x, y in run.items() if x not in ignored} for run in runs]


def _is_learner(key: str) -> bool:
    return key.endswith(".learner._target_")


def _varied(methods: Sequence[Described]) -> list[str]:
    """The environment and the objectives first, and then classes, which explain other keys."""
    keys = dict.fromkeys(key for each in methods for key in each)
    varied = [key for key in keys if len({each.get(key) for each in methods}) > 1]
    return sorted(
        varied, key=lambda x: (x != ENVIRONMENT, x != OBJECTIVES, not x.endswith("._target_"))
    )


def _needed(keys: Sequence[str], methods: Sequence[Described]) -> list[str]:
    """Those that tell more methods apart than the ones before them do."""

    def distinct(chosen: list[str]) -> int:
        return len({tuple(each.get(key) for key in chosen) for each in methods})

    needed: list[str] = []
    for key in keys:
        if distinct([*needed, key]) > distinct(needed):
            needed.append(key)
    return needed


def _short(key: str, methods: Sequence[Described]) -> str:
    """The shortest end of a dotted key that no other key has."""
    others = {x.removesuffix("._target_") for each in methods for x in each if x != key}
    parts = key.removesuffix("._target_").split(".")
    ends = (".".join(parts[n:]) for n in reversed(range(len(parts))))
    return next((x for x in ends if not any(f".{y}".endswith(f".{x}") for y in others)), key)


def _value(key: str, settings: Described) -> str:
    value = settings.get(key, "unset")
    return value.rpartition(".")[2] if key.endswith("._target_") else value
