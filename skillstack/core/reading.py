"""Reading files that may have come from anyone: of a limited size, and as plain data."""

import json
from pathlib import Path
from typing import Any

import yaml

from skillstack.core.errors import SkillstackError

MAX_YAML_BYTES, MAX_YAML_VALUES, MAX_DEPTH = 1_000_000, 200_000, 50
MAX_JSON_BYTES = 50_000_000
_JSON_TAGS = {
    f"tag:yaml.org,2002:{x}" for x in ("null", "bool", "int", "float", "str", "seq", "map")
}
_MERGE_TAG = "tag:yaml.org,2002:merge"


def check_size(what: str | Path, size: int, limit: int) -> None:
    if size > limit:
        raise SkillstackError(
            f"{what} has {size / 1e6:,.1f} MB, and the limit is {limit / 1e6:,g} MB."
        )


def check_file(path: Path, limit: int) -> Path:
    """A device or a pipe under a file's name would never come to its end."""
    size = path.stat().st_size
    if not path.is_file():
        raise SkillstackError(f"{path} is not a regular file.")
    check_size(path, size, limit)
    return path


def read_json(path: Path) -> Any:
    return json.loads(check_file(path, MAX_JSON_BYTES).read_bytes())


def read_yaml(path: Path) -> Any:
    """Only the types that JSON has."""
    return plain_yaml(check_file(path, MAX_YAML_BYTES).read_bytes(), path)


def plain_yaml(text: bytes | str, path: Path) -> Any:
    """Its value, if it has no other tags than JSON's types, and its aliases expand to little."""
    loader = yaml.SafeLoader(text)
    try:
        root = loader.get_single_node()
        pending, count = [(root, 0)], 0
    except RecursionError:
        pending, count = [(None, MAX_DEPTH + 1)], 0
    while pending:
        node, depth = pending.pop()
        if (count := count + 1) > MAX_YAML_VALUES or depth > MAX_DEPTH:
            raise SkillstackError(
                f"{path} holds too much: the limits are {MAX_YAML_VALUES:,} values, with its "
                f"aliases written out, and a depth of {MAX_DEPTH}."
            )
        if node is not None and node.tag not in (*_JSON_TAGS, _MERGE_TAG):
            raise SkillstackError(
                f"{path} has a value of the type {node.tag.rpartition(':')[2]} on line "
                f"{node.start_mark.line + 1}. It may hold only numbers, text, lists and mappings."
            )
        if isinstance(node, yaml.CollectionNode):
            pairs = node.value if isinstance(node, yaml.MappingNode) else [node.value]
            pending += [(each, depth + 1) for pair in pairs for each in pair]
    return None if root is None else loader.construct_document(root)
