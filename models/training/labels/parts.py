"""What the network of the whole orbit learns from the label maps: each orbit's parts, in files
that are small enough to travel. `with_parts` of `data/sources.py` joins them to the sources."""

from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from training.data.digests import code_digest, digest
from training.data.images import Image, affine_of, apply_affine
from training.data.prepare import (
    PHANTOMS,
    Makers,
    make_missing,
    phantom_head,
    phantom_source,
    scan_digest,
)
from training.data.scans import Labelled, list_labelled
from training.data.sources import PARTS, save_arrays
from training.labels.command import label_scan
from training.labels.crops import GRID, SHAPE, STEP_MM
from training.labels.maps import VALUES, LabelMap

WALL_MM = 5.0  # bone counts as the orbit's wall this far from it
PHANTOM_FAT_HU, PHANTOM_BONE_HU = -25, 200

type Orbit = tuple[NDArray, list[bool]]  # an index into PARTS, from 1, and which of them are known


def prepare_parts(data: Path, folder: Path) -> None:
    """Leaves in `folder` a file for each labelled scan as it is now, and no other."""
    makers: Makers[list[Orbit]] = {
        digest(seed): (f"phantom-{seed}", partial(_of_phantom, seed)) for seed in range(PHANTOMS)
    }
    makers |= {scan_digest(s): (s.name, partial(_of_scan, s)) for s in list_labelled(data)}
    mirrored = affine_of(np.diag([-1, 1, 1]), np.zeros(3)) @ GRID
    for path, made_from, orbits in make_missing(makers, code_digest(__name__), folder):
        parts, known = zip(*orbits, strict=True)
        arrays = {"parts": parts, "parts_known": known, "parts_affine": mirrored}
        save_arrays(arrays | {"made_from": made_from}, path)


def _of_scan(scan: Labelled) -> list[Orbit]:
    return [of_map(labels) for labels in label_scan(scan)]


def of_map(labels: LabelMap) -> Orbit:
    masks = {name: labels.sketch == VALUES[name] for name in PARTS if name != "wall"}
    masks["wall"] = (labels.labels == VALUES["bone"]) & _near(labels.orbit)
    return _indexed(masks), [labels.knows("bone" if name == "wall" else name) for name in PARTS]


def _of_phantom(seed: int) -> list[Orbit]:
    head, orbits = phantom_head(seed), []
    source, to_head = phantom_source(seed)
    for side, eye in enumerate(source.eyes):
        place = np.linalg.inv(to_head) @ affine_of(np.diag([2 * side - 1, 1, 1]), eye)
        points = apply_affine(place, Image(np.empty(SHAPE), GRID).points())
        hu, orbit = head.hu(points), head.orbit_distance(points, side) < 0
        outside = head.globe_distance(points, side) > 0
        masks = {"wall": (hu > PHANTOM_BONE_HU) & _near(orbit)}
        masks["fat"] = orbit & outside & (abs(hu + 100) < 100 + PHANTOM_FAT_HU)
        for name, distance in head.part_distances(points, side).items():
            masks[name] = (distance < 0) & (outside & orbit | (name == "lens"))
        orbits.append((_indexed(masks), [True] * len(PARTS)))
    return orbits


def _near(orbit: NDArray) -> NDArray:
    return ndimage.distance_transform_edt(~orbit, STEP_MM) < WALL_MM


def _indexed(masks: dict[str, NDArray]) -> NDArray:
    parts = np.zeros(SHAPE, np.uint8)
    for name, mask in masks.items():
        parts[mask] = PARTS.index(name) + 1
    return parts
