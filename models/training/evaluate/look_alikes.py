"""Changes to a real series that a search could take for a mass, and that are none."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from training.data.images import Series
from training.evaluate import alterations as alter
from training.evaluate.orbit_space import PERIOSTEUM_MM, OrbitSpace, signed_depth
from training.evaluate.orbit_trials import FRACTURES
from training.evaluate.repaint import raised, repaint
from training.labels.maps import MUSCLES


def look_alikes(
    series: Series, spaces: Sequence[OrbitSpace], rng: np.random.Generator
) -> Iterator[tuple[str, Series]]:
    right, left = spaces
    yield "noisy", alter.noisy(series, 40 if left.is_ct else 0.08 * left.tones.fat)
    thick_mm = 5 if left.is_ct else 3.3
    if series.thickness <= thick_mm / 2:
        yield "thick slices", alter.thickened(series, thick_mm)
    if left.parts and right.parts:
        yield "enhanced", enhanced(series, spaces)
        yield "large glands", large_gland(large_gland(series, right, rng), left, rng)
        yield "thyroid muscles", thick_muscles(thick_muscles(series, right, rng), left, rng)
    bloody = bloody_sinus(series, left, rng)
    yield "bloody sinus", bloody
    outward, depth_mm = FRACTURES["large floor fracture"]
    yield "fracture", alter.fractured(bloody, left.orbit, np.array(outward), depth_mm)[0]
    if left.is_ct:
        yield "bone kernel", alter.sharpened(series)
        yield "blood in the globe", repaint(series, left, rng, _in_globe(left) - 1, 60)
        yield "collapsed globe", alter.scaled_globe(series, left.globe, 0.4)
        emptied = alter.scaled_globe(series, right.globe, 0.5)
        yield "implant", alter.with_ball(emptied, right.centre, 9.5, 130)


def enhanced(series: Series, spaces: Sequence[OrbitSpace]) -> Series:
    """Contrast brightens the muscles and the choroid, and the gland more."""
    for space in spaces:
        choroid = (np.abs(_in_globe(space) - 0.8) < 0.7) & (space.local[..., 1] < 7)
        uptake = 0.5 * ((space.part(*MUSCLES) > 0) | choroid) + (space.part("lacrimal_gland") > 0)
        rise = ndimage.gaussian_filter(0.8 * space.tones.muscle * uptake, 0.5)
        series = raised(series, space, rise)
    return series


def large_gland(series: Series, space: OrbitSpace, rng: np.random.Generator) -> Series:
    """About twice its volume, which healthy people reach."""
    depth = np.minimum(space.part("lacrimal_gland") + 1.1, space.from_globe - 0.3)
    depth[space.bone] = -1
    return repaint(series, space, rng, depth, (1 if space.is_ct else 1.3) * space.tones.muscle)


def thick_muscles(series: Series, space: OrbitSpace, rng: np.random.Generator) -> Series:
    """As in thyroid disease: the bellies swell by 2 to 5 mm, and the tendons are spared."""
    belly = np.sin(np.pi * np.clip((-space.local[..., 1] - 4) / 36, 0, 1))
    swollen = [
        space.part(name) + belly * rng.uniform(1, 1.5 if name == "lateral_rectus" else 2.5)
        for name in MUSCLES[:4]
    ]
    room = np.min([space.from_wall, space.from_globe - 0.5, -space.part("optic_nerve") - 0.5], 0)
    return repaint(series, space, rng, np.minimum(np.max(swollen, 0), room), space.tones.muscle)


def bloody_sinus(series: Series, space: OrbitSpace, rng: np.random.Generator) -> Series:
    """The air below the orbit and on its inner side gives way to blood, and the bone stays."""
    across, _, up = np.moveaxis(space.local, -1, 0)
    air = space.air() & ((across < 0) | (up < 0)) & (space.off_axis < 29)
    if space.is_ct:
        filled = raised(series, space, 1050 * ndimage.binary_dilation(air).astype(np.float32))
        blood = 55 + 8 * rng.standard_normal(series.pixels.shape, np.float32)
        blood = raised(replace(series, pixels=blood), space, _thin_wall(space)).pixels
        return replace(series, pixels=np.minimum(filled.pixels, np.maximum(series.pixels, blood)))
    wall = ndimage.binary_dilation(space.from_wall > 0)
    return repaint(series, space, rng, signed_depth(air & ~wall), 1.3 * space.tones.muscle)


def _thin_wall(space: OrbitSpace) -> NDArray:
    """What a wall of 0.3 mm adds on CT. Beside air it is lost in the blur, and beside blood not."""
    beyond = -signed_depth(space.from_wall > -PERIOSTEUM_MM / 2)
    return 150 * np.clip(1 - np.abs(beyond - 0.8) / 1.5, 0, 1)


def _in_globe(space: OrbitSpace) -> NDArray:
    return signed_depth(space.from_globe < 0)
