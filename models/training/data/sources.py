"""What training draws from: the part of each scan that matters, with its labels.

Everything is placed in the head's own frame: the origin lies between the eyes, x points to the
left eye, y to the back of the orbits and z up. This file needs only NumPy, so that a prepared
set can be taken to another machine.
"""

import bz2
import io
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from training.data.digests import digest

DISTANCE_STEPS_PER_MM = 8
FINE_DISTANCE_MM = 1.5  # further from a surface, distances are stored in whole mm
MR_WHITE = 64  # MR is stored so that its bright tissue has about this value
MUSCLES = (
    "medial_rectus",
    "lateral_rectus",
    "inferior_rectus",
    "superior_group",
    "superior_oblique",
)
# The wall is the bone beside the orbit: it is learned as a help, and never reported.
PARTS = ("lens", "optic_nerve", *MUSCLES, "lacrimal_gland", "fat", "wall")


def _empty() -> NDArray:
    return np.zeros(0)


@dataclass
class Source:
    """Each `*_affine` takes voxel indices (i, j, k) to the head's frame."""

    name: str
    head: str
    modality: str
    origin: str
    globe_usable: bool
    coarse: NDArray  # the whole scan
    coarse_affine: NDArray
    # The rest is empty for a scan without orbits.
    eyes: NDArray = field(default_factory=_empty)  # [side, 3]
    depths: NDArray = field(default_factory=_empty)  # [side, 3]: the middle of each orbit's back
    radii: NDArray = field(default_factory=_empty)  # [side]: of a sphere with the globe's volume
    fine: NDArray = field(default_factory=_empty)  # both orbits, on the scan's own voxels
    fine_affine: NDArray = field(default_factory=_empty)
    # [structure, k, j, i], negative inside: globes, orbits and, for a site's masses, those.
    distance: NDArray = field(default_factory=_empty)
    distance_affine: NDArray = field(default_factory=_empty)
    sides: NDArray = field(default_factory=lambda: np.arange(2))  # those that may be learned from
    diagnosis: str = ""  # of a real mass: "benign" or "malignant"
    made_from: str = ""  # the digest of its files and labels, whatever code prepared it
    # [side, k, j, i]: an index into PARTS, from 1. Those that are not known are guessed or absent.
    parts: NDArray = field(default_factory=_empty)
    parts_known: NDArray = field(default_factory=_empty)  # [side, part]
    parts_affine: NDArray = field(default_factory=_empty)  # to the eye's frame, x towards the nose


def save_source(source: Source, path: Path) -> None:
    save_arrays(vars(source), path)


def save_arrays(arrays: dict[str, Any], path: Path) -> None:
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    path.with_suffix(".part").write_bytes(bz2.compress(buffer.getvalue()))
    path.with_suffix(".part").rename(path)


def keep_only(folder: Path, digests: Iterable[str]) -> list[Path]:
    """Gives the file for each digest of what a source is made from, and removes all others."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{name}.bz2" for name in digests]
    for outdated in set(folder.glob("*.bz2")) - set(paths):
        outdated.unlink()
    return paths


def sources_digest(sources: Iterable[Source]) -> str:
    return digest(*sorted(digest(*vars(source).values()) for source in sources))


def load_source(path: Path) -> Source:
    return Source(**_load_arrays(path))


def with_parts(sources: list[Source], folder: Path) -> list[Source]:
    """Those whose parts are in the folder."""
    parts = {one["made_from"]: one for one in map(_load_arrays, folder.glob("*.bz2"))}
    return [replace(s, **parts[s.made_from]) for s in sources if s.made_from in parts]


def _load_arrays(path: Path) -> dict[str, Any]:
    arrays = np.load(io.BytesIO(bz2.decompress(path.read_bytes())))
    return {key: a.item() if a.ndim == 0 else a for key, a in arrays.items()}
