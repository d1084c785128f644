"""Nested state as safetensors and JSON."""

import hashlib
import json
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


def load_tensors(path: Path) -> dict[str, Tensor]:
    """Copies. Windows would not let a file be renamed or deleted while tensors are mapped to it."""
    return {name: tensor.clone() for name, tensor in load_file(path).items()}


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
    tensors = load_tensors(stem.with_suffix(".safetensors"))
    return json.loads(
        stem.with_suffix(".json").read_bytes(),
        object_hook=lambda node: tensors[node[_TENSOR]] if _TENSOR in node else node,
    )


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
