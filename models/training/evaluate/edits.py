"""Disease and treatment edited into a real CT, at the left eye, so that the right answer is known.

They share no code with the simulation that the models are trained on.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, special

from training.data.images import AIR_HU, Image, Series

BONE_HU, GAS_HU = 180, -300
LAYERS = (-1 / 3, 0, 1 / 3)


class Eye:
    """One side's labels, with the distance to each in mm, negative inside."""

    def __init__(self, series: Series, globe: Image, orbit: Image):
        self.series, self.image = series, series.image()
        self.centre, self.globe, self.orbit = (
            globe.centroid(),
            distance_map(globe),
            distance_map(orbit),
        )
        behind = orbit.filled()
        back = behind[np.linalg.norm(behind - self.centre, axis=1) > 25].mean(0) - self.centre
        self.forward = -back * (0.3, 1, 1) / np.linalg.norm(back * (0.3, 1, 1))
        self.apex = behind[np.argsort(self.ahead(behind))[: len(behind) // 200]].mean(0)

    def ahead(self, points: NDArray) -> NDArray:
        return (points - self.centre) @ self.forward

    def from_globe(self, points: NDArray) -> NDArray:
        return self.globe.at(points, mode="nearest")

    def from_orbit(self, points: NDArray) -> NDArray:
        return self.orbit.at(points, mode="nearest")

    def edit(
        self,
        change: Callable[[NDArray, NDArray], NDArray],
        depths: tuple[float, ...] = LAYERS,
        about: NDArray | None = None,
        reach: float = 48,
    ) -> Series:
        """`change` takes points near the eye, or `about` another place, and their values. Each
        slice is the mean of some layers in it."""
        series, centre = self.series, self.centre if about is None else about
        pixels, plane = series.pixels.copy(), series.points(0) - series.positions[0]
        for k in np.flatnonzero(np.abs(series.heights(centre)) < reach):
            middle = series.steps @ (centre - series.positions[k]) / (series.steps**2).sum(1)
            spans = zip(middle[::-1], reach / series.pixel_spacing, strict=True)
            box = tuple(slice(max(int(at - by), 0), max(int(at + by) + 1, 0)) for at, by in spans)
            points, values = plane[box] + series.positions[k], pixels[k][box]
            near = np.linalg.norm(points - centre, axis=-1) < reach
            layers = (points[near] + at * series.thickness * series.normal for at in depths)
            values[near] = np.mean([change(layer, values[near]) for layer in layers], 0)
        return replace(series, pixels=pixels)


def swollen_lids(eye: Eye, mm: float = 9) -> Series:
    """The skin grows outwards, most before the pupil, and the fat under it is soaked."""
    face = eye.image.crop(eye.centre + np.array([[-50.0] * 3, [50.0] * 3]))
    skin = Image(
        ndimage.distance_transform_edt(face.voxels < GAS_HU, face.spacing[::-1]), face.affine
    )

    def change(points: NDArray, values: NDArray) -> NDArray:
        offset = points - eye.centre
        aside = np.linalg.norm(offset - np.outer(eye.ahead(points), eye.forward), axis=1)
        growth = mm * np.exp(-((aside / 24) ** 4))
        lid = within(skin.at(points, 50) - growth) * within(-eye.ahead(points) - 2)
        lid *= within(-eye.from_globe(points)) * within(-eye.from_orbit(points)) * (growth > 1)
        return np.maximum(values, values + lid * (35 - values))

    return eye.edit(change)


def proptosis(eye: Eye, mm: float) -> Series:
    """The globe and the lids slide forward, and what lies behind is stretched. Bone stays."""
    shift = mm * eye.forward

    def change(points: NDArray, values: NDArray) -> NDArray:
        gap = np.maximum(eye.from_globe(points - shift), 0)
        depth = -eye.ahead(points)
        along = np.clip((38 - depth) / (38 - 13 + mm), 0, 1)
        aside = np.linalg.norm(points - eye.centre + np.outer(depth, eye.forward), axis=1)
        free = np.maximum(np.clip(-eye.from_orbit(points) / 2 - 0.25, 0, 1), within(depth + 2))
        free = np.maximum(free * np.interp(values, (70, BONE_HU), (1, 0)), within(gap - 1))
        share = along * np.clip((21 - aside) / 7, 0, 1)
        share = np.maximum(share, np.clip(1 - gap / 2, 0, 1))
        source = points - np.outer(share, shift)
        moved = eye.image.at(source, AIR_HU)
        drawn_in = (moved > 120) | (eye.from_orbit(source) > -1) & (eye.ahead(source) < -3)
        ghost = eye.from_globe(source) < np.minimum(gap - 1, 0.5)
        moved = np.where((drawn_in | ghost) & (gap > 0), -75, moved)
        return values + free * np.clip(5 * share, 0, 1) * (moved - values)

    return eye.edit(change, (0,))


def blow_out(eye: Eye, outward: tuple[float, float, float], ml: float, blood: bool) -> Series:
    """A dome of fat bulges through the wall into a sinus: bare, or with a shell of bone and blood
    beyond it."""
    way = np.array(outward) / np.linalg.norm(outward)
    ray = eye.centre - 14 * eye.forward + np.outer(np.arange(0, 40, 0.25), way)
    wall = ray[np.argmax(eye.from_orbit(ray) > 0)]

    def dome(points: NDArray, depth: float) -> NDArray:
        along = (points - wall) @ way
        aside = np.linalg.norm(points - wall - np.outer(along, way), axis=1)
        return (np.hypot(aside / 11.5, along / depth) - 1) * min(depth, 11.5)

    axis = np.arange(-20, 20, 0.6)
    box = wall + np.stack(np.meshgrid(axis, axis, axis), -1).reshape(-1, 3)
    beyond, depths = box[eye.from_orbit(box) > 0], np.arange(2.0, 18)
    depth = np.interp(ml, [(dome(beyond, d) < 0).sum() * 0.6**3 / 1000 for d in depths], depths)

    def change(points: NDArray, values: NDArray) -> NDArray:
        distance, outside = dome(points, depth), eye.from_orbit(points)
        if blood:
            pool = within(distance - 5) * within(-outside)
            values = np.maximum(values, values + pool * (50 - values))
            values = values + within(distance - 0.7) * within(-outside) * (350 - values)
        return values + within(distance) * within(-outside - 1.5) * (-70 - values)

    return eye.edit(change)


def filled(eye: Eye, hu: float) -> Series:
    """The vitreous is replaced, by blood or silicone oil."""

    def change(points: NDArray, values: NDArray) -> NDArray:
        share = within(eye.from_globe(points) + 1) * within(eye.ahead(points) - 6)
        return values + share * np.maximum(hu - np.maximum(values, 15), 0)

    return eye.edit(change)


def buckled(eye: Eye, hu: float = -600) -> Series:
    """A sponge of 3 x 5 mm lies round the upper half of the equator."""

    def change(points: NDArray, values: NDArray) -> NDArray:
        section = np.hypot((eye.from_globe(points) - 1.5) / 1.5, (eye.ahead(points) + 1) / 2.5)
        share = within(1.5 * (section - 1)) * within(eye.centre[2] - 3 - points[:, 2])
        return values + share * (values < BONE_HU) * (hu - values)

    return eye.edit(change)


def implanted(eye: Eye, hu: float, diameter_mm: float = 22) -> Series:
    """A ball in the globe's place, with fat behind it and scar before it."""

    def change(points: NDArray, values: NDArray) -> NDArray:
        socket = -80 + 125 * within(3 - eye.ahead(points))
        values = values + within(eye.from_globe(points) - 0.7) * (socket - values)
        ball = np.linalg.norm(points - eye.centre, axis=1) - diameter_mm / 2
        return values + within(ball) * (hu - values)

    return eye.edit(change)


def shielded(eyes: list[Eye], glow_hu: float) -> Series:
    """A strip of bismuth before both eyes, with a glare that fades behind it."""
    series, front = eyes[0].series, np.mean([eye.centre for eye in eyes], 0) + 19 * eyes[1].forward
    left = (eyes[1].centre - eyes[0].centre) / np.linalg.norm(eyes[1].centre - eyes[0].centre)
    up = np.cross(eyes[1].forward, left)
    up /= np.linalg.norm(up)
    offset = series.points() - front
    across = offset @ left
    height = offset @ np.cross(left, up) + 0.004 * (across**2 - 32**2)
    strip = within(abs(offset @ up) - 16) * within(abs(across) - 62)
    pixels = series.pixels + strip * glow_hu * np.exp(-abs(height) / 12)
    sheet = strip * within(abs(height) - 1) * (series.pixels < GAS_HU)
    return replace(series, pixels=(pixels + sheet * (2800 - pixels)).astype(np.float32))


def within(distance: NDArray) -> NDArray:
    """Blurred as by a scanner."""
    return special.ndtr(-distance / 0.35)


def distance_map(mask: Image) -> Image:
    """To the mask's surface in mm, negative inside."""
    filled = mask.filled()
    box = mask.crop(np.stack(np.meshgrid(*np.transpose([filled.min(0), filled.max(0)])), -1))
    inside, affine = np.pad(box.voxels > 0, 24), box.affine.copy()
    affine[:3, 3] = box.place(np.full(3, -24))
    outward, inward = (
        ndimage.distance_transform_edt(m, box.spacing[::-1]) for m in (~inside, inside)
    )
    return Image(ndimage.gaussian_filter(outward - inward, 1), affine)
