"""The shape of the training heads' orbits, as the C table that the search of the walls reads.

src/analysis/walls/chart.h describes the chart on which it is drawn.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import optimize
from scipy.spatial.transform import Rotation

from training.data.images import Image
from training.data.scans import Labelled, list_labelled
from training.data.split import TEST_HEADS

RINGS, RAYS, RING_MM, FIRST_RING_MM, AXIS_ANGLE = 19, 48, 2.0, -14.0, np.radians(22)
MODES = 6
TABLE = Path("src/analysis/walls/shape_table.c")
STEPS_MM = np.arange(0, 28, 0.5)

# A ray meets a wall, and not the entrance, if the orbit goes on this far before its end.
BEFORE_MM, INWARD_MM, IN_SHARE_OF_ORBITS = 2.0, 3.0, 0.8

ANGLES = np.arange(RAYS) * 2 * np.pi / RAYS
OUTWARD = np.stack([np.cos(ANGLES), 0 * ANGLES, np.sin(ANGLES)], -1)
ON_AXIS = np.outer(FIRST_RING_MM + RING_MM * np.arange(RINGS), (0, 1, 0))[:, None]


class Orbit:
    def __init__(self, label: Image, axes: NDArray):
        self.label, self.centre = label, label.centroid()
        self.axes = Rotation.from_rotvec((0, 0, -AXIS_ANGLE)).as_matrix().T @ axes
        self.move = np.zeros(7)  # shifts in mm, turns in radians, and the logarithm of the scale

    def holds(self, points: NDArray, move: NDArray) -> NDArray:
        turn = Rotation.from_rotvec(move[3:6]).as_matrix() * np.exp(move[6])
        return self.label.at(self.centre + (points @ turn.T + move[:3]) @ self.axes)

    def radii(self, move: NDArray) -> NDArray:
        points = ON_AXIS[:, :, None] + OUTWARD[:, None] * STEPS_MM[:, None]
        return np.minimum.accumulate(self.holds(points, move), -1).sum(-1) * 0.5 - 0.25

    def meets_wall(self) -> NDArray:
        ends = ON_AXIS + OUTWARD * (self.radii(self.move) - INWARD_MM)[..., None]
        return self.holds(ends - (0, BEFORE_MM, 0), self.move) > 0.5

    def align(self, mean: NDArray) -> None:
        """The entrance takes part, since the walls alone are a cone, which fits at any scale."""

        def misfit(move: NDArray) -> NDArray:
            return (self.radii(self.move + move * sizes) - mean).ravel()

        sizes = np.array([1, 1, 1, 0.05, 0.05, 0.05, 0.05])

        def slopes(move: NDArray) -> NDArray:
            return np.stack([misfit(move + h) - misfit(move - h) for h in np.eye(7) / 2], -1)

        found = optimize.least_squares(misfit, np.zeros(7), slopes, loss="soft_l1", max_nfev=3)
        self.move = self.move + found.x * sizes


def orbits_of(scan: Labelled) -> Iterator[Orbit]:
    labels, eyes = scan.label("orbit"), scan.centres("globe")
    left = (eyes[1] - eyes[0]) / np.linalg.norm(eyes[1] - eyes[0])
    filled = np.concatenate([label.filled()[::20] for label in labels])
    apices = filled[np.linalg.norm(filled[:, None] - eyes, axis=-1).min(1) > 25].mean(0)
    up = np.cross(left, apices - eyes.mean(0))
    up /= np.linalg.norm(up)
    for label, to_nose in zip(labels, (left, -left), strict=True):
        yield Orbit(label, np.stack([to_nose, np.cross(up, left), up]))


def derive(scans: list[Labelled]) -> tuple[NDArray, NDArray]:
    """The mean radii, 0 where there is no wall, and the modes at one standard deviation."""
    orbits = [orbit for scan in scans for orbit in orbits_of(scan)]
    mean = np.median([orbit.radii(orbit.move) for orbit in orbits], 0)
    for orbit in orbits:
        orbit.align(mean)
    is_wall = np.mean([orbit.meets_wall() for orbit in orbits], 0) >= IN_SHARE_OF_ORBITS
    is_wall = np.logical_or.accumulate(is_wall)
    radii = np.array([orbit.radii(orbit.move) * is_wall for orbit in orbits])
    mean = radii.mean(0)
    _, sizes, modes = np.linalg.svd((radii - mean).reshape(len(radii), -1), full_matrices=False)
    modes = modes[:MODES] * sizes[:MODES, None] / np.sqrt(len(radii) - 1)
    return mean, (modes * np.sign(modes.sum(1, keepdims=True))).reshape(MODES, RINGS, RAYS)


def write_wall_shape(data: Path, file: Path) -> None:
    whole = [s for s in list_labelled(data) if s.head not in TEST_HEADS and s.orbit_label != "cut"]
    scans = list({scan.head: scan for scan in whole}.values())
    mean, modes = derive(scans)

    def braced(chart: NDArray) -> str:
        rings = (",".join(map(str, ring)) for ring in np.rint(chart * 10).astype(int))
        return "{\n" + ",\n".join(rings) + "}"

    file.write_text(
        f"/* Made by `python -m training wall-shape` from the labels of {len(scans)} heads. */\n"
        '#include "shape.h"\n\n// clang-format off\n'
        f"const int16_t SHAPE_MEAN[CHART_CELLS] = {braced(mean)};\n\n"
        "const int8_t SHAPE_MODES[SHAPE_MODE_COUNT][CHART_CELLS] = {"
        f"{', '.join(map(braced, modes))}}};\n// clang-format on\n"
    )
