"""One orbit's label map, and its file. This needs only NumPy."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from training.data.sources import MUSCLES

SIDES = ("right", "left")
NAMES = ("other", "air", "bone", "fat", "globe", "lens", "optic_nerve", *MUSCLES, "lacrimal_gland")
VALUES = {name: value for value, name in enumerate(NAMES)}
OUTSIDE = 254  # air, bone or other, but none of the orbit's structures
UNKNOWN = 255


@dataclass
class LabelMap:
    scan: str
    head: str
    side: str
    modality: str
    affine: NDArray  # from voxel indices (i, j, k) to patient space
    voxel_mm: NDArray  # the sides of the scan's own voxels, shortest first
    image: NDArray  # HU; on MRI, 1 is the 98th percentile in the orbit
    scanned: NDArray
    labels: NDArray
    sketch: NDArray  # what lies in the orbit, with a guess at each unknown structure
    orbit: NDArray  # the bony orbit, which overlaps the labels
    reasons: NDArray  # for each of NAMES, why it is unknown; empty if it is known

    def knows(self, name: str) -> bool:
        return not self.reasons[VALUES[name]]

    def mask(self, name: str) -> NDArray:
        """The globe's holds the lens."""
        mask = self.labels == VALUES[name]
        return mask | self.mask("lens") if name == "globe" else mask


def save_map(labels: LabelMap, path: Path) -> None:
    with path.with_suffix(".part").open("wb") as file:
        np.savez_compressed(file, **vars(labels), names=NAMES, known=labels.reasons == "")
    path.with_suffix(".part").rename(path)


def load_map(path: Path) -> LabelMap:
    with np.load(path) as file:
        arrays = {key: file[key] for key in LabelMap.__annotations__}
    return LabelMap(**{key: a.item() if a.ndim == 0 else a for key, a in arrays.items()})
