"""What a `train` command asks for, and which of it the user wrote."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from skillstack.runs.config.keys import Config, is_shorthand, overlap


@dataclass(frozen=True)
class Request:
    """The rest of `config` comes from the packaged defaults, which change between releases.

    A key that the user wrote must take effect or be refused. A packaged one need not: it may name
    a group that this environment lacks, and it gives way to a stored value.
    """

    config: Config  # as Hydra composed it
    typed: Collection[str] = ()  # the dotted keys that overrides set
    removed: Collection[str] = ()  # and that they delete, with ~
    from_files: Collection[str] = ()  # those that the user's own config files set
    files: Mapping[str, Config] = field(default_factory=dict)  # what those files hold, by name
    experiment: str | None = None  # if one was named
    # The options that were picked from config groups, by the key that each fills:
    typed_choices: Mapping[str, str] = field(default_factory=dict)
    file_choices: Mapping[str, str] = field(default_factory=dict)

    @property
    def choices(self) -> dict[str, str]:
        return {**self.file_choices, **self.typed_choices}

    def wrote(self, key: str) -> bool:
        """Whether the user gave this key's value."""
        return _covers(self.typed, key) or _covers(self.from_files, key)

    def has_typed(self, key: str) -> bool:
        return _covers(self.typed, key)

    def for_unused_levels(self) -> list[str]:
        """Written keys of levels that are not in the stack.

        A file may define a whole level that the user's own `stack` then leaves out.
        """
        levels, stack = self.config["levels"], self.config["stack"]
        whole = [
            name for name, each in levels.items() if isinstance(each, dict) and "learner" in each
        ]
        spared = whole if self.wrote("stack") else []
        return [
            *_outside([*self.typed, *self.typed_choices], stack),
            *_outside([*self.from_files, *self.file_choices], [*stack, *spared]),
        ]


def _outside(keys: list[str], levels: list[str]) -> list[str]:
    return [key for key in keys if key.startswith("levels.") and key.split(".")[1] not in levels]


def _covers(written: Collection[str], key: str) -> bool:
    return any(overlap(each, key) or is_shorthand(each.partition(".")[0], key) for each in written)
