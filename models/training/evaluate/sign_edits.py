"""The signs that the eye and the orbit are flagged for, and what looks like them in the healthy,
edited into a real scan. They share no code with the simulation that the models are trained on."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial.transform import Rotation

from training.data.images import AIR_HU, Image, Series
from training.evaluate.edits import BONE_HU, Eye, distance_map, within

UP = np.array([0.0, 0.0, 1.0])
LENS_RADIUS_MM, LENS_HALF_MM = 4.5, 2.0
BLOOD_OVER_VITREOUS_HU, SATURATED_HU = 45, 3071

type Shape = Callable[[NDArray], NDArray]  # the distance of points to a surface, negative inside


def after(eye: Eye, series: Series) -> Eye:
    """For a further edit, with the labels where they were."""
    edited = copy(eye)
    edited.series = series
    return edited


def unit(way: NDArray) -> NDArray:
    return way / np.linalg.norm(way)


def surface(distance: Shape, start: NDArray, way: NDArray) -> NDArray:
    ray = start + np.outer(np.arange(0, 40, 0.1), unit(way))
    return ray[np.argmax(distance(ray) > 0)]


def ball(centre: NDArray, diameter: float) -> Shape:
    return lambda points: np.linalg.norm(points - centre, axis=1) - diameter / 2


def disc(centre: NDArray, axis: NDArray, radius: float, half: float) -> Shape:
    def distance(points: NDArray) -> NDArray:
        along = (points - centre) @ axis
        aside = np.linalg.norm(points - centre - np.outer(along, axis), axis=1)
        level = np.hypot(aside / radius, along / half) + 1e-6
        return (level - 1) * level / (np.hypot(aside / radius**2, along / half**2) + 1e-6)

    return distance


def vitreous(eye: Eye) -> NDArray:
    offsets = np.random.default_rng(0).uniform(-4, 4, (2000, 3))
    return eye.image.at(eye.centre - 2 * eye.forward + offsets)


def painted(eye: Eye, shape: Shape, value: float, about: NDArray, reach: float) -> Series:
    """With the scan's noise, and the partial volume of its slices."""
    thickness = eye.series.thickness
    count, noise = int(np.ceil(thickness / 0.6)), vitreous(eye).std()
    grain = np.random.default_rng(1)

    def change(points: NDArray, values: NDArray) -> NDArray:
        fresh = value + noise * np.sqrt(count) * grain.standard_normal(len(values))
        return values + within(shape(points)) * (fresh - values)

    depths = tuple((np.arange(count) + 0.5) / count - 0.5)
    return eye.edit(change, depths, about, reach + thickness / 2 + 1)


def with_body(eye: Eye, centre: NDArray, diameter: float, hu: float) -> Series:
    series = painted(eye, ball(centre, diameter), hu, centre, diameter / 2)
    return replace(series, pixels=np.minimum(series.pixels, SATURATED_HU))


def behind_globe(eye: Eye, aside: NDArray) -> NDArray:
    """In the fat of the cone, 6 mm behind the globe."""
    return surface(eye.from_globe, eye.centre, -eye.forward) - 6 * eye.forward + 4 * aside


def by_wall(eye: Eye, way: NDArray, gap: float) -> NDArray:
    return surface(eye.from_orbit, eye.centre - 13 * eye.forward, way) - gap * unit(way)


def emphysema(eye: Eye, way: NDArray, depth: float) -> Series:
    """A pocket of gas, 14 mm wide, that lies against a wall."""
    wall = by_wall(eye, way, 0)

    def pocket(points: NDArray) -> NDArray:
        inside = eye.from_orbit(points) + 0.3
        sag = depth * (1 - (np.linalg.norm(points - wall, axis=1) / 8) ** 2)
        return np.max([inside, -inside - sag, 1 - eye.from_globe(points)], 0)

    return painted(eye, pocket, AIR_HU, wall, 8)


class Lens:
    """Where a mask has it, or else at the densest place in the front of a globe on CT."""

    def __init__(self, eye: Eye, mask: Image | None):
        axis = np.arange(-14, 14.1, 0.7)
        box = eye.centre + np.stack(np.meshgrid(axis, axis, axis), -1)
        values = ndimage.gaussian_filter(eye.image.at(box), 1).ravel()
        points = box.reshape(-1, 3)
        front = np.flatnonzero((eye.from_globe(points) < -2.5) & (eye.ahead(points) > 2))
        densest = points[front[np.argsort(values[front])[-250:]]]
        self.centre = densest.mean(0) if mask is None else mask.centroid()
        self.axis = unit(self.centre - eye.centre)
        self.value = float(np.median(values[ball(self.centre, 3)(points) < 0]))


def without_lens(eye: Eye, lens: Lens) -> Series:
    bed = disc(lens.centre, lens.axis, LENS_RADIUS_MM + 1.5, LENS_HALF_MM + 1.5)

    def change(points: NDArray, values: NDArray) -> NDArray:
        share = within(bed(points)) * within(eye.from_globe(points) + 1.2)
        return values + share * (eye.image.at(points - 8 * lens.axis) - values)

    return eye.edit(change, (0,), lens.centre, 9)


def with_lens_at(eye: Eye, lens: Lens, centre: NDArray, axis: NDArray) -> Series:
    shape = disc(centre, axis, LENS_RADIUS_MM, LENS_HALF_MM)
    return painted(after(eye, without_lens(eye, lens)), shape, lens.value, centre, 6)


def lens_fallen(eye: Eye, lens: Lens, way: NDArray) -> Series:
    """It lies flat on the retina."""
    centre = surface(eye.from_globe, eye.centre, way) - (LENS_HALF_MM + 1.4) * unit(way)
    return with_lens_at(eye, lens, centre, unit(way))


def lens_hinged(eye: Eye, lens: Lens, aside: NDArray, degrees: float) -> Series:
    """It swings back about one edge."""
    edge = unit(aside - lens.axis * (aside @ lens.axis))
    turn = Rotation.from_rotvec(np.cross(edge, lens.axis) * np.radians(degrees))
    centre = lens.centre + LENS_RADIUS_MM * (edge - turn.apply(edge))
    return with_lens_at(eye, lens, centre, turn.apply(lens.axis))


def artificial_lens(eye: Eye, lens: Lens) -> Series:
    shape = disc(lens.centre - 0.3 * lens.axis, lens.axis, 3, 0.5)
    return painted(after(eye, without_lens(eye, lens)), shape, 140, lens.centre, 5)


def blood_layer(eye: Eye, depth: float) -> Series:
    """At the back of the globe, where it settles in a patient who lies face up."""
    level = eye.ahead(surface(eye.from_globe, eye.centre, -eye.forward)) + 1 + depth

    def layer(points: NDArray) -> NDArray:
        return np.maximum(eye.from_globe(points) + 0.8, eye.ahead(points) - level)

    return painted(eye, layer, np.median(vitreous(eye)) + BLOOD_OVER_VITREOUS_HU, eye.centre, 15)


def tumour(eye: Eye, way: NDArray, height: float) -> Series:
    """A dome on the wall, twice as wide as it is high."""
    base = surface(eye.from_globe, eye.centre, way) - unit(way)
    dome = ball(base, 2 * height)

    def shape(points: NDArray) -> NDArray:
        return np.maximum(eye.from_globe(points) + 0.8, dome(points))

    return painted(eye, shape, np.median(vitreous(eye)) + 55, base, height)


def pushed(eye: Eye, mm: float) -> Series:
    """Proptosis for MRI, whose values do not tell bone: only the labels say what stays. What lies
    behind the globe is stretched away from the apex, so that no wall is drawn into the fat."""

    def change(points: NDArray, values: NDArray) -> NDArray:
        depth = -eye.ahead(points)
        gap = np.minimum(eye.from_globe(points - mm * eye.forward), eye.from_globe(points))
        fat = np.clip(-eye.from_orbit(points) / 3, 0, 1) * np.clip((38 - depth) / 25, 0, 1)
        share = np.maximum(fat, np.clip(1.2 - gap / np.interp(depth, (-8, 0), (10, 4)), 0, 1))
        in_line = eye.from_orbit(points - np.outer(np.maximum(6 - depth, 0), eye.forward))
        past_rim = np.interp(depth, (-14, -6), (1, 0))
        share *= np.maximum(np.clip(-in_line / 2, 0, 1), past_rim)
        slant = (points - eye.apex) / np.maximum(eye.ahead(points) - eye.ahead(eye.apex), 5)[
            :, None
        ]
        loose = np.interp(depth + mm, (2, 12), (0, 1))
        loose *= np.clip(eye.from_globe(points - mm * eye.forward) / 6, 0, 1)
        way = eye.forward + loose[:, None] * (slant - eye.forward)
        moved = eye.image.at(points - mm * share[:, None] * way, mode="nearest")
        return np.where(share > 0, moved, values)

    return eye.edit(change, (0,), reach=40)


def tented(eye: Eye, pushed_series: Series, mm: float, degrees: float) -> Series:
    """The back of a globe that has been pushed forward by `mm` is drawn out into a cone."""
    centre, image = eye.centre + mm * eye.forward, pushed_series.image()
    rim = np.radians(90 - degrees / 2)  # from the axis, where the cone meets the sphere

    def change(points: NDArray, values: NDArray) -> NDArray:
        offset = points - centre
        far = np.linalg.norm(offset, axis=1) + 1e-6
        angle = np.arccos(np.clip(-offset @ eye.forward / far, -1, 1))
        stretch = 1 / np.cos(np.maximum(rim - angle, 0))
        stretch = 1 + (stretch - 1) * np.clip((26 - far) / 9, 0, 1)
        return np.where(angle < rim, image.at(centre + offset / stretch[:, None]), values)

    return after(eye, pushed_series).edit(change, (0,), centre, 26)


def swollen_muscle(eye: Eye, muscle: Image, mm: float) -> Series:
    """Its belly becomes a spindle so thick, and a quarter wider, which the wall pushes inwards."""
    filled = muscle.filled()
    centre = filled[abs(eye.ahead(filled) + 19) < 3].mean(0)
    along = np.linalg.svd(filled - filled.mean(0), full_matrices=False)[2][0]
    slope = eye.from_orbit(centre - np.eye(3)) - eye.from_orbit(centre + np.eye(3))
    inward = unit(slope - along * (slope @ along))
    centre += inward * max(eye.from_orbit(centre[None])[0] + mm / 2 + 0.3, 0)
    axes = np.array([inward * 2 / mm, np.cross(along, inward) * 1.6 / mm, along / 16])

    def shape(points: NDArray) -> NDArray:
        spindle = (np.linalg.norm((points - centre) @ axes.T, axis=1) - 1) * mm / 2
        return np.max([spindle, eye.from_orbit(points) + 0.3, 0.3 - eye.from_globe(points)], 0)

    return painted(eye, shape, np.percentile(eye.image.at(filled), 60), centre, 16)


def swollen_gland(eye: Eye, gland: Image, ml: float) -> Series:
    """It grows to that volume on every side, where there is no bone, air or globe."""
    distance, centre = distance_map(gland), gland.centroid()

    def barred(points: NDArray) -> NDArray:
        beyond = np.minimum(eye.from_orbit(points), -eye.ahead(points) - 1)
        hard = (abs(eye.image.at(points) + 20) - BONE_HU) / 100
        return np.max([beyond, hard, 0.3 - eye.from_globe(points)], 0)

    box = centre + np.stack(np.meshgrid(*[np.arange(-20.0, 20)] * 3), -1).reshape(-1, 3)
    growth = np.sort(distance.at(box[barred(box) < 0], mode="nearest"))[int(ml * 1000)]

    def shape(points: NDArray) -> NDArray:
        return np.maximum(distance.at(points, mode="nearest") - growth, barred(points))

    return painted(eye, shape, np.percentile(eye.image.at(gland.filled()), 60), centre, 20)


def band(eye: Eye, hu: float) -> Series:
    """A buckle of solid silicone round the equator, 2 mm thick and 4 mm wide."""

    def shape(points: NDArray) -> NDArray:
        return np.maximum(abs(eye.from_globe(points) - 0.7) - 1, abs(eye.ahead(points) + 1) - 2)

    return painted(eye, shape, hu, eye.centre, 18)


def calcified(eye: Eye, nasal: NDArray) -> Series:
    """Plaques before the insertions of two recti, drusen at the disc, and the trochlea."""
    for way in (eye.forward * 0.7 + nasal, eye.forward * 0.7 - nasal):
        at = surface(eye.from_globe, eye.centre, way) - 0.4 * unit(way)
        eye = after(eye, painted(eye, disc(at, unit(way), 2.5, 0.6), 700, at, 4))
    head = surface(eye.from_globe, eye.centre, 0.1 * nasal - eye.forward) + 0.5 * eye.forward
    eye = after(eye, with_body(eye, head, 2.5, 500))
    way = unit(nasal + UP)
    trochlea = surface(eye.from_orbit, eye.centre + 2 * eye.forward, way) - 2 * way
    return with_body(eye, trochlea, 3, 600)


def air_under_lids(eye: Eye, nasal: NDArray) -> Series:
    """In the upper fornix, which reaches almost to the equator, and at both corners."""
    for way in (UP + 0.35 * eye.forward, nasal + 0.8 * eye.forward, 0.5 * eye.forward - nasal):
        at = surface(eye.from_globe, eye.centre, way) + 1.2 * unit(way)
        eye = after(eye, painted(eye, disc(at, unit(way), 4, 1.3), AIR_HU, at, 5))
    return eye.series


def full_sinuses(eye: Eye, nasal: NDArray) -> Series:
    def change(points: NDArray, values: NDArray) -> NDArray:
        air = eye.image.at(points) < np.where(eye.from_orbit(points) > 1, -130, -300)
        beside = (
            (eye.ahead(points) < 0)
            & (points @ nasal > eye.centre @ nasal - 12)
            & (eye.from_orbit(points) > 0)
        )
        return np.where(beside & air, 35, values)

    return eye.edit(change, (0,), eye.centre - 15 * eye.forward, 40)


def enhanced(eye: Eye, nasal: NDArray) -> Series:
    """Muscles, gland and the globe's wall take up contrast, and a vein fills as in an angiogram."""

    def change(points: NDArray, values: NDArray) -> NDArray:
        tissue = np.interp(values, (-40, 45, 100, BONE_HU), (0, 1, 1, 0))
        return values + 55 * tissue * within(-eye.from_globe(points) - 1.3)

    eye = after(eye, eye.edit(change, (0,), eye.centre - 12 * eye.forward, 32))
    middle = behind_globe(eye, 1.8 * UP)
    return painted(eye, disc(middle, unit(eye.forward + nasal), 1.3, 10), 300, middle, 11)


def gazing(eye: Eye, degrees: float) -> Series:
    """The globe turns about the vertical, and drags what touches it."""

    def change(points: NDArray, values: NDArray) -> NDArray:
        share = np.clip(1 - eye.from_globe(points) / 3, 0, 1)
        turn = Rotation.from_rotvec(np.outer(share * np.radians(degrees), UP))
        moved = eye.image.at(eye.centre + turn.apply(points - eye.centre), AIR_HU)
        soft = np.maximum(abs(values), abs(moved)) < BONE_HU
        return np.where(soft & (share > 0), moved, values)

    return eye.edit(change, (0,), reach=18)


def scaled(series: Series, factor: float) -> Series:
    return replace(
        series, positions=series.positions * factor, pixel_spacing=series.pixel_spacing * factor
    )
