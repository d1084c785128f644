"""Nested state as safetensors and JSON, and writes that a crash cannot tear."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file
from torch import Tensor

_TENSOR = "$tensor"


def save_tensors(tensors: dict[str, Tensor], path: Path) -> None:
    own, storages = {}, set()
    for name, tensor in tensors.items():
        tensor = tensor.detach().cpu().contiguous()
        storage = tensor.untyped_storage().data_ptr()
        own[name] = tensor.clone() if storage in storages else tensor  # safetensors refuses sharing
        storages.add(storage)
    save_file(own, path)
    path.chmod(path.parent.stat().st_mode & 0o666)  # safetensors lets only the owner read it


def save_tree(tree: dict[str, Any], stem: Path) -> None:
    """Write the tensors to `stem`.safetensors, and the rest, with their names, to `stem`.json."""
    tensors: dict[str, Tensor] = {}

    def outline(node: Any) -> Any:
        if isinstance(node, dict):
            return {key: outline(child) for key, child in node.items()}
        if isinstance(node, Tensor):
            name = str(len(tensors))
            tensors[name] = node
            return {_TENSOR: name}
        return node

    stem.with_suffix(".json").write_text(json.dumps(outline(tree)))
    save_tensors(tensors, stem.with_suffix(".safetensors"))


def load_tree(stem: Path) -> dict[str, Any]:
    tensors = load_file(stem.with_suffix(".safetensors"))
    return json.loads(
        stem.with_suffix(".json").read_bytes(),
        object_hook=lambda node: tensors[node[_TENSOR]] if _TENSOR in node else node,
    )


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_whole(path: Path, content: bytes) -> None:
    draft = path.with_name(f"{path.name}.partial")
    draft.write_bytes(content)
    publish(draft, path)


def publish(draft: Path, target: Path) -> None:
    """Flush a file or folder to disk, then give it its name: it is there whole or not at all."""
    for path in [*draft.rglob("*"), draft]:
        _flush(path)
    draft.replace(target)
    _flush(target.parent)


def _flush(path: Path) -> None:
    """Windows flushes only a file that is open for writing, and cannot open a folder."""
    with suppress(PermissionError):
        descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
