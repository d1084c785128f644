"""Minari's data sets, through its own library."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gymnasium

from skillstack.core.errors import SkillstackError, needs_extra
from skillstack.core.settings import Many, checked
from skillstack.datasets.episodes import Episodes, from_episodes
from skillstack.datasets.provenance import Provenance

with needs_extra("A Minari data set"):
    import h5py  # noqa: F401
    import minari
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_storage import MinariStorage


def read_minari(folder: Path) -> Episodes:
    """folder: the one that holds `metadata.json`."""
    with _reading():
        metadata = MinariStorage.read_raw_metadata(folder)
        # Minari would make the environment that the file names, which may run any code.
        if not {"observation_space", "action_space"} <= metadata.keys():
            raise SkillstackError(
                "Its metadata.json must state observation_space and action_space."
            )
        storage = MinariStorage.read(folder)
        episodes = storage.get_episodes(range(storage.total_episodes))
        return from_episodes(episodes, storage.observation_space, storage.action_space)


def minari_provenance(folder: Path) -> Provenance:
    with _reading():
        metadata = MinariStorage.read_raw_metadata(folder)
        repeat = checked(Many, "Its action_repeat", metadata.get("action_repeat", 1))
        return Provenance(repeat, rewards_of=metadata.get("rewards_of"))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AssertionError,
        ImportError,
        AttributeError,
    ) as error:
        raise SkillstackError(f"Minari cannot read it: {error}") from error


def write_minari(
    folder: Path,
    episodes: Iterable[dict[str, Any]],
    spaces: tuple[gymnasium.Space, gymnasium.Space],
    metadata: dict[str, Any],
) -> int:
    """`minari.load_dataset` finds it as the id that is its path below MINARI_DATASETS_PATH.

    episodes: the fields of Minari's `EpisodeBuffer`. Returns how many there were.
    """
    folder.mkdir()
    storage = MinariStorage.new(folder / "data", *spaces, jpeg_encoding=False)
    storage.update_episodes(EpisodeBuffer(infos={}, **each) for each in episodes)
    name = re.sub(r"[^\w-]", "_", folder.name)
    identity = name if re.search(r"-v\d+$", name) else f"{name}-v0"
    storage.update_metadata(
        metadata | {"dataset_id": identity, "minari_version": minari.__version__}
    )
    return int(storage.total_episodes)
