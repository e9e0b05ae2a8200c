"""Turns the labelled scans, and phantoms, into sources for training."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, special

from training.data.dicom_reader import read_series
from training.data.digests import code_digest, digest
from training.data.images import Image, affine_of, apply_affine
from training.data.phantom import Eye, Head
from training.data.scans import Labelled, list_labelled
from training.data.sources import (
    DISTANCE_STEPS_PER_MM,
    FINE_DISTANCE_MM,
    MR_WHITE,
    Source,
    keep_only,
    save_source,
)

ORBITS_BOX = ((-68, 68), (-30, 56), (-42, 34))
COARSE_MM = 3.2
DISTANCE_MM = 1.0
EDGE_MM = 0.5
FURTHEST_MM = 24
DEPTH_FROM_MM = 22.0
PHANTOMS = 6
WITHOUT_ORBITS = {"ct-chest": "CT", "mr-lumbar": "MR"}

type Makers[Made] = dict[str, tuple[str, Callable[[], Made]]]


def prepare(data: Path, folder: Path) -> None:
    """Leaves in `folder` a source for each scan as it is now, and no other."""
    for path, made_from, source in make_missing(list_makers(data), code_digest(__name__), folder):
        save_source(replace(source, made_from=made_from), path)


def make_missing[Made](
    makers: Makers[Made], code: str, folder: Path
) -> Iterator[tuple[Path, str, Made]]:
    """Each file that the folder lacks, its digest, and what belongs in it. Others are removed."""
    paths = keep_only(folder, (digest(code, made_from) for made_from in makers))
    for path, (made_from, (name, make)) in zip(paths, makers.items(), strict=True):
        if not path.exists():
            print("preparing", name, flush=True)
            yield path, made_from, make()


def list_makers(data: Path) -> Makers[Source]:
    """The name of each source and what makes it, by the digest of what it is made from."""
    makers: Makers[Source] = {}
    for seed in range(PHANTOMS):
        makers[digest(seed)] = f"phantom-{seed}", partial(from_phantom, seed)
    for scan in list_labelled(data):
        makers[scan_digest(scan)] = scan.name, partial(_from_scan, scan)
    for name in WITHOUT_ORBITS:
        other = data / "no-orbits" / name
        makers[digest(name, *_files(other))] = name, partial(_without_orbits, other)
    return makers


def scan_digest(scan: Labelled) -> str:
    return digest((scan.name, scan.modality, scan.head, scan.globe_label), *_files(scan.folder))


def _files(folder: Path) -> list[object]:
    """Each with its name, since the globes' labels and the orbits' may have been swapped."""
    paths = sorted(filter(Path.is_file, [*folder.glob("*"), *folder.glob("dicom/*")]))
    return [part for path in paths for part in (path.name, path)]


def head_frame(eyes: NDArray, depths: NDArray) -> NDArray:
    """The matrix from the head's frame to patient space, as the node's locator defines it."""
    left = (eyes[1] - eyes[0]) / np.linalg.norm(eyes[1] - eyes[0])
    up = np.cross(left, (depths - eyes).mean(0))
    up /= np.linalg.norm(up)
    return affine_of([left, np.cross(up, left), up], eyes.mean(0))


def _from_scan(scan: Labelled) -> Source:
    image = scan.series().image()
    labels = [scan.label("globe"), scan.label("orbit")]
    source, _ = make_source(
        scan.name, scan.head, scan.modality, "model-labelled", (image, image), labels, labels
    )
    return replace(source, globe_usable=scan.globe_label != "poor")


def phantom_head(seed: int) -> Head:
    rng = np.random.default_rng(seed)
    right, left = (
        Eye(rng.uniform(11.2, 13), rng.uniform(0.97, 1.08), forward_mm=rng.uniform(-2, 4))
        for _ in range(2)
    )
    return Head(right, left, eye_distance_mm=rng.uniform(58, 68), bone_hu=rng.uniform(700, 1500))


def from_phantom(seed: int) -> Source:
    return phantom_source(seed)[0]


def phantom_source(seed: int) -> tuple[Source, NDArray]:
    head = phantom_head(seed)
    whole = _box(((-95, 95), (-115, 115), (-100, 110)), 2.0)
    near = _box(((-68, 68), (-100, -14), (-42, 34)), 0.7)
    points = near.points()
    right_and_left = (0, 1)
    globes = [Image(head.globe_distance(points, s) < 0, near.affine) for s in right_and_left]
    orbits = [Image(head.orbit_distance(points, s) < 0, near.affine) for s in right_and_left]
    images = Image(head.hu(whole.points()), whole.affine), Image(head.hu(points), near.affine)
    name, labels = f"phantom-{seed}", [globes, orbits]
    return make_source(name, name, "CT", "simulated", images, labels, labels)


def _without_orbits(folder: Path) -> Source:
    name, modality = folder.name, WITHOUT_ORBITS[folder.name]
    coarse = _coarse(read_series(folder).image())
    coarse.affine[:3, 3] -= coarse.points().mean((0, 1, 2))
    voxels = _stored(coarse.voxels, modality, coarse.voxels)
    return Source(name, name, modality, "no-orbits", False, voxels, coarse.affine)


def make_source(
    name: str,
    head: str,
    modality: str,
    origin: str,
    images: tuple[Image, Image],
    outlines: list[list[Image]],
    labels: list[list[Image]],
    finest_mm: float = 0,
) -> tuple[Source, NDArray]:
    """Also gives the matrix from patient space to the head's frame. `images` show the whole head
    and the orbits. `outlines` are both globes and both orbits, which place the frame, and `labels`
    the masks of each structure. Voxels are merged as long as they stay within `finest_mm`."""
    globes, orbits = outlines
    eyes = np.array([globe.centroid() for globe in globes])
    depths = np.array([_depth(orbit, eye) for orbit, eye in zip(orbits, eyes, strict=True)])
    frame = head_frame(eyes, depths)
    to_head = np.linalg.inv(frame)
    box = _box(ORBITS_BOX, DISTANCE_MM)
    placed = Image(box.voxels, frame @ box.affine)
    corners = apply_affine(frame, np.array(list(itertools.product(*ORBITS_BOX))))
    coarse, fine = _coarse(images[0]), images[1].crop(corners)
    fine = _merged(fine, np.floor(finest_mm / fine.spacing))
    distance = np.stack([_distance(masks, placed.points()) for masks in labels])
    # A tilted head's box has large corners, which would only take up room.
    beyond = apply_affine(to_head, fine.points()) - np.mean(ORBITS_BOX, axis=1)
    wanted = (np.abs(beyond) < np.ptp(ORBITS_BOX, axis=1) / 2 + 4).all(-1)
    volumes = np.array([globe.ml * 1000 for globe in globes])
    source = Source(
        name,
        head,
        modality,
        origin,
        True,
        _stored(coarse.voxels, modality, fine.voxels),
        to_head @ coarse.affine,
        apply_affine(to_head, eyes),
        apply_affine(to_head, depths),
        np.cbrt(volumes * 3 / (4 * np.pi)),
        _stored(fine.voxels * wanted, modality, fine.voxels),
        to_head @ fine.affine,
        np.round(distance * DISTANCE_STEPS_PER_MM).astype(np.int16),
        box.affine,
    )
    return source, to_head


def _box(limits: tuple[tuple[int, int], ...], spacing: float) -> Image:
    affine = affine_of(spacing * np.eye(3), [low for low, _ in limits])
    return Image(np.zeros([int((high - low) / spacing) + 1 for low, high in limits[::-1]]), affine)


def _depth(orbit: Image, eye: NDArray) -> NDArray:
    points = orbit.filled()
    inward = points.mean(0) - eye
    return points[(points - eye) @ inward / np.linalg.norm(inward) > DEPTH_FROM_MM].mean(0)


def _coarse(image: Image) -> Image:
    """Means of blocks of voxels, as the node takes them for the locator."""
    return _merged(image, np.round(COARSE_MM / image.spacing))


def _merged(image: Image, block: NDArray) -> Image:
    x, y, z = factors = np.maximum(block, 1).astype(int)
    depth, rows, columns = image.voxels.shape // factors[::-1]
    whole = image.voxels[: depth * z, : rows * y, : columns * x]
    affine = image.affine @ np.diag([*factors, 1])
    affine[:3, 3] = image.place((factors - 1) / 2)
    return Image(whole.reshape(depth, z, rows, y, columns, x).mean((1, 3, 5)), affine)


def _distance(masks: list[Image], points: NDArray) -> NDArray:
    """The signed distance to the masks' surfaces: fine near them, in whole mm further off."""
    share = np.zeros(points.shape[:-1], np.float32)
    for mask in masks:
        soft = ndimage.gaussian_filter(mask.voxels.astype(np.float32), EDGE_MM / mask.spacing)
        share += Image(soft, mask.affine).at(points, 0)
    if share.max() < 0.5:
        return np.full(share.shape, FURTHEST_MM)
    near = -EDGE_MM * special.ndtri(np.clip(share, 1e-4, 1 - 1e-4))
    far = ndimage.distance_transform_edt(share < 0.5) - ndimage.distance_transform_edt(share >= 0.5)
    far = np.sign(far) * np.maximum(np.round(np.abs(far) * DISTANCE_MM - 0.5), 2)
    return np.where(np.abs(near) < FINE_DISTANCE_MM, near, np.clip(far, -8, FURTHEST_MM))


def _stored(voxels: NDArray, modality: str, reference: NDArray) -> NDArray:
    """Rounded far below the noise of any scan, so that it compresses well."""
    if modality == "MR":
        return np.round(voxels * MR_WHITE / np.percentile(reference, 98)).astype(np.int16)
    step = np.where((voxels < -250) | (voxels > 300), 50, 5)
    return np.clip(np.round(voxels / step) * step, -1000, 3000).astype(np.int16)
