"""A robot's settings, joint by joint, as text."""

from collections.abc import Mapping, Sequence

from tabulate import tabulate


def joint_table(joints: Sequence[str], settings: Mapping[str, Sequence[float]]) -> str:
    """Without the settings that are 0 for every joint."""
    shown = {key: [round(x, 3) + 0.0 for x in each] for key, each in settings.items() if any(each)}
    return tabulate({"joint": joints} | shown, "keys", "plain", ".4g", disable_numparse=[0])
