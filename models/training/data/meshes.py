"""Meshes, as arrays of shape [triangle, corner, axis]."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import spatial

STL_RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def read_stl(path: Path) -> NDArray:
    content = path.read_bytes()
    records = np.frombuffer(content, STL_RECORD, offset=84)
    if len(records) != int.from_bytes(content[80:84], "little"):
        raise ValueError(f"{path} does not hold as many triangles as it says")
    return records["corners"].astype(float)


def is_closed(mesh: NDArray) -> bool:
    """Each edge is run along once in each direction."""
    corners = np.unique(mesh.reshape(-1, 3), axis=0, return_inverse=True)[1].reshape(-1, 3)
    edges = list(zip(corners.ravel(), np.roll(corners, 1, 1).ravel(), strict=True))
    return 0 < len(edges) == len(set(edges)) and set(edges) == {(b, a) for a, b in edges if a != b}


def mesh_ml(mesh: NDArray) -> float:
    """Negative if it is inside out."""
    return float(np.linalg.det(mesh - mesh[0, 0]).sum() / 6000)


def mean_distance(first: NDArray, second: NDArray) -> float:
    """From the middle of each triangle of the first to the plane of the second's nearest."""
    areas = [np.cross(m[:, 1] - m[:, 0], m[:, 2] - m[:, 0]) for m in (first, second)]
    nearest = spatial.KDTree(second.mean(1)).query(first.mean(1))[1]
    normals = areas[1][nearest] / np.linalg.norm(areas[1][nearest], axis=1, keepdims=True)
    gaps = np.abs(((first.mean(1) - second.mean(1)[nearest]) * normals).sum(1))
    return float(np.average(gaps, weights=np.linalg.norm(areas[0], axis=1)))
