"""Moves and replaces tissue on a series' own voxels, and keeps its partial volume and its noise."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from training.data.images import Series
from training.evaluate.orbit_space import (
    BONE_HU,
    SHAPE,
    OrbitSpace,
    sample,
    sample_vectors,
    series_index,
)

EDGE_MM = 1.2  # the width over which a scanner blurs a sharp edge


def repaint(
    series: Series,
    space: OrbitSpace,
    rng: np.random.Generator,
    depth: NDArray,
    tone: NDArray | float,
    moves: NDArray | None = None,
    *,
    edge_mm: float = EDGE_MM,
    soft_only: bool = True,
) -> Series:
    """Tissue is fetched from where `moves` points, and has the value `tone` where `depth` is
    positive. All three are fields of the space. With `soft_only`, bone and air on CT stay."""
    moves = np.zeros((3, *SHAPE), np.float32) if moves is None else moves
    changed = ndimage.binary_dilation(np.any(moves, 0) | (depth > -edge_mm / 2), iterations=2)
    at, points = _voxels_within(series, space, changed)
    local = space.to_local(points)
    index = series_index(series, points + sample_vectors(moves, local) @ space.axes)
    tissue = ndimage.map_coordinates(series.pixels, index, order=1, mode="nearest")
    if space.is_ct:  # bone stays put
        tissue = np.minimum(tissue, np.maximum(series.pixels[tuple(at)], BONE_HU))

    share = np.zeros(len(local), np.float32)
    near = sample(ndimage.maximum_filter(depth, 5), local) > -edge_mm
    count = int(np.ceil(series.thickness / 0.8))
    for layer in (np.arange(count) + 0.5) / count - 0.5:
        inside = sample(depth, local[near] + layer * series.thickness * space.axes @ series.normal)
        share[near] += np.clip(0.5 + inside / edge_mm, 0, 1) / count
    soft = tissue
    if space.is_ct and soft_only:  # of a voxel that also holds bone or air, the rest is replaced
        soft = np.interp(tissue, (-300, -120, 60, 160), (-80, -120, 60, -30))
    new = sample(tone, local) if isinstance(tone, np.ndarray) else tone
    values = tissue + share * (new - soft - share**3 * (tissue - soft))

    deviation, correlation = _noise(series, space)
    fraction = index % 1
    likeness = np.array([0, correlation, correlation])[:, None]
    kept = np.prod(1 - 2 * fraction * (1 - fraction) * (1 - likeness), 0) * (1 - share) ** 2
    pixels = series.pixels.copy()
    values += deviation * np.sqrt(1 - kept) * _grain(rng, at, correlation)
    pixels[tuple(at)] = values if space.is_ct else np.abs(values)
    return replace(series, pixels=pixels)


def raised(series: Series, space: OrbitSpace, rise: NDArray) -> Series:
    """With a field of the space added to it."""
    at, points = _voxels_within(series, space, ndimage.binary_dilation(rise > 0))
    pixels = series.pixels.copy()
    pixels[tuple(at)] += sample(rise, space.to_local(points))
    return replace(series, pixels=pixels)


def _voxels_within(series: Series, space: OrbitSpace, region: NDArray) -> tuple[NDArray, NDArray]:
    """Their indices along the first axis, and their centres."""
    bounds = series_index(series, space.centre + space.local[region] @ space.axes)
    low = np.maximum(np.floor(bounds.min(1)), 0).astype(int)
    high = np.minimum(np.ceil(bounds.max(1)) + 1, series.pixels.shape).astype(int)
    rows, columns = np.mgrid[low[1] : high[1], low[2] : high[2]].reshape(2, -1)
    steps = series.steps[::-1]
    plane = np.stack([rows, columns], -1) @ steps
    found = []
    for k in range(low[0], high[0]):
        index = space.nearest(space.to_local(series.positions[k] + plane))
        inside = np.flatnonzero(region[index])
        found.append(np.stack([np.full(len(inside), k), rows[inside], columns[inside]]))
    at = np.concatenate(found, 1)
    return at, series.positions[at[0]] + at[1:].T @ steps


def _noise(series: Series, space: OrbitSpace) -> tuple[float, float]:
    """Its standard deviation, and its correlation between neighbouring pixels, in the vitreous."""
    at, _ = _voxels_within(series, space, np.linalg.norm(space.local - (0, -3, 0), axis=-1) < 6)
    far = max(round(2 / series.pixel_spacing[1]), 2)

    def spread(lag: int) -> float:
        apart = series.pixels[tuple(at)] - series.pixels[at[0], at[1], at[2] - lag]
        return float(np.quantile(np.abs(apart), 0.683) / np.sqrt(2))

    deviation = spread(far)
    return deviation, float(np.clip(1 - (spread(1) / (deviation + 1e-6)) ** 2, 0.01, 0.9))


def _grain(rng: np.random.Generator, at: NDArray, correlation: float) -> NDArray:
    """Noise of unit variance at the voxels, independent from slice to slice."""
    at = at - at.min(1, keepdims=True)
    width = np.sqrt(-0.25 / np.log(correlation))
    white = rng.standard_normal(tuple(at.max(1) + 1), np.float32)
    grain = ndimage.gaussian_filter(white, (0, width, width))[tuple(at)]
    return grain / grain.std()
