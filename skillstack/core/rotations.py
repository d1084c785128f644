"""Rotations of batches of vectors."""

import torch
from torch import Tensor


def turned(vectors: Tensor, cosine: Tensor, sine: Tensor) -> Tensor:
    """[..., 2] vectors, turned anticlockwise by an angle for each."""
    x, y = vectors.unbind(-1)
    return torch.stack([cosine * x - sine * y, sine * x + cosine * y], dim=-1)


def angle_from(heading: Tensor, vectors: Tensor) -> Tensor:
    """Anticlockwise from a heading's cosine and sine to [..., 2] vectors: from -π to π."""
    ahead, left = turned(vectors, heading[..., 0], -heading[..., 1]).unbind(-1)
    return torch.atan2(left, ahead)


def rotated(vectors: Tensor, quaternions: Tensor, inverse: bool = False) -> Tensor:
    """[..., 3] vectors, rotated by unit quaternions (w, u): v + 2 u ^ (u ^ v + w v)."""
    w, u = quaternions.split([1, 3], dim=-1)
    vectors = vectors.expand_as(u)
    inner = torch.linalg.cross(u, vectors) + (-w if inverse else w) * vectors
    return vectors + 2 * torch.linalg.cross(u, inner)
