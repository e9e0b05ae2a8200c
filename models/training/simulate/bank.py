"""The sources on the training device, and sampling from them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from training.data.sources import DISTANCE_STEPS_PER_MM, FINE_DISTANCE_MM, MR_WHITE, Source
from training.simulate.draw import blur, sample, transform
from training.simulate.parts import Parts

# How CT densities look on T1: air, fat, vitreous, brain, muscle, lens, marrow and cortex.
T1_FROM_HU = (
    (-1000, -300, -130, -70, -25, 8, 33, 55, 110, 300, 700),
    (0.02, 0.15, 0.9, 1.0, 0.5, 0.13, 0.4, 0.35, 0.35, 0.25, 0.04),
)


@dataclass
class Placed:
    """Voxels [1, C, Z, Y, X], and the matrix from the head's frame to their -1 to 1 range."""

    voxels: Tensor
    matrix: Tensor


@dataclass
class Entry:
    source: Source
    landmarks: Tensor  # [eye or depth, side, 3]
    radii: Tensor
    slice_mm: Tensor  # from one of the scan's slices to the next
    coarse: Placed
    fine: Placed | None
    distance: Placed | None
    parts: list[Parts]  # for each side, if the source has them


class Bank:
    """The sources of one modality. For MR, CT sources also take part, repainted as T1."""

    def __init__(self, sources: list[Source], modality: str, device: str, seed: int):
        self.modality, self.device = modality, device
        self.rng = np.random.default_rng([seed, modality == "MR"])
        chosen = [s for s in sources if s.modality in (modality, "CT")]
        self.entries = [self._entry(source) for source in chosen]
        self.weights = _weights(chosen, modality)

    def pick(self, count: int) -> list[Entry]:
        return [self.entries[i] for i in self.rng.choice(len(self.entries), count, p=self.weights)]

    def pick_orbits(self, count: int) -> list[tuple[Entry, int]]:
        """Each with its side."""
        pairs = zip(self.pick(count), self.rng.integers(2, size=count), strict=True)
        return [(e, int(e.source.sides[n % len(e.source.sides)])) for e, n in pairs]

    def _entry(self, source: Source) -> Entry:
        has_orbits = source.eyes.size > 0
        landmarks = (
            np.stack([source.eyes, source.depths]) if has_orbits else np.full((2, 2, 3), 1e4)
        )
        return Entry(
            source,
            self._tensor(landmarks),
            self._tensor(source.radii if has_orbits else np.ones(2)),
            self._tensor(source.fine_affine[:3, 2] if has_orbits else np.ones(3)),
            self._place(self._intensities(source, source.coarse)[None], source.coarse_affine),
            self._place(self._intensities(source, source.fine)[None], source.fine_affine)
            if has_orbits
            else None,
            self._distance(source) if has_orbits else None,
            [Parts(source, side, self.device) for side in range(len(source.parts))],
        )

    def _distance(self, source: Source) -> Placed:
        placed = self._place(source.distance / DISTANCE_STEPS_PER_MM, source.distance_affine)
        stored = placed.voxels[0]
        placed.voxels = torch.where(stored.abs() < FINE_DISTANCE_MM, stored, blur(stored))[None]
        return placed

    def _intensities(self, source: Source, voxels: NDArray) -> NDArray:
        if source.modality == "MR":
            return voxels / MR_WHITE
        return voxels if self.modality == "CT" else np.interp(voxels, *T1_FROM_HU)

    def _place(self, voxels: NDArray, affine: NDArray) -> Placed:
        size = np.array(voxels.shape[:0:-1])
        to_range = np.diag([*(2 / size), 1])
        to_range[:3, 3] = 1 / size - 1
        return Placed(self._tensor(voxels[None]), self._tensor(to_range @ np.linalg.inv(affine)))

    def _tensor(self, array: NDArray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array, np.float32)).to(self.device)


def read(volumes: list[Placed], points: Tensor) -> tuple[Tensor, Tensor]:
    """Values [B, C, Z, Y, X] at each volume's own points, and whether it covers them."""
    matrices = torch.stack([volume.matrix for volume in volumes])
    where = transform(points, matrices[:, :3, :3]) + matrices[:, None, None, None, :3, 3]
    values = torch.cat([sample(v.voxels, where[i : i + 1]) for i, v in enumerate(volumes)])
    return values, (where.abs().amax(-1) <= 1).float()


def _weights(sources: list[Source], modality: str) -> NDArray:
    """Heads count alike however many series they have; thin slices and real heads count more.
    Each diagnosis counts alike however many heads it has."""
    weights, diagnoses = [], Counter({source.head: source.diagnosis for source in sources}.values())
    for source in sources:
        weight = 1 / sum(other.head == source.head for other in sources)
        weight /= diagnoses[source.diagnosis]
        if source.origin == "simulated":
            weight *= 0.1
        elif source.origin == "model-labelled":
            thickness = np.linalg.norm(source.fine_affine[:3, :3], axis=0).max()
            weight *= 0.5 if thickness > 3.5 else 1.0
            weight *= 2.0 if source.modality == "MR" and thickness != 2 else 1.0
        weights.append(weight * (1.0 if source.modality == modality else 0.7))
    return np.array(weights) / sum(weights)
