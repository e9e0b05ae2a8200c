"""One labelled orbit on a grid of its own, and how its contents give way to something that grows.

The contents are taken for a fluid in a rigid funnel that is open at the front, with the globe
afloat in it.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse

from training.data.images import Image, Series, affine_of
from training.labels.maps import MUSCLES

STEP_MM = 1.25
CORNER_MM = np.array([-30.0, -55.0, -30.0])  # from the globe's centre: across, forward, up
SHAPE = (49, 73, 49)
BONE_HU = 220
PERIOSTEUM_MM = 0.3


def orbit_axes(globe: Image, orbit: Image) -> tuple[NDArray, NDArray]:
    """The globe's centre, and as rows the directions outward, forward from the apex, and up."""
    centre, inside = (label_points(label) for label in (globe, orbit))
    centre = centre.mean(0)
    reach = np.linalg.norm(inside - centre, axis=1)
    forward = centre - inside[reach > np.quantile(reach, 0.98)].mean(0)
    forward /= np.linalg.norm(forward)
    outward = np.cross(forward, (0, 0, 1))
    outward /= np.linalg.norm(outward)
    up = np.cross(outward, forward)
    # The axes of the two orbits diverge, which tells the side.
    return centre, np.array([outward * np.sign(outward[0] * forward[0]), forward, up])


def label_points(label: Image) -> NDArray:
    """The centres of every second voxel along each axis."""
    return label.place(2 * np.argwhere(label.voxels[::2, ::2, ::2])[:, ::-1])


def series_index(series: Series, points: NDArray) -> NDArray:
    """Slice, row and column, along the first axis. It allows for uneven and sheared stacks."""
    heights = series.positions @ series.normal
    along = points @ series.normal
    index = [np.interp(along, heights, np.arange(len(heights)))]
    directions = series.orientation[3:], series.orientation[:3]
    for direction, spacing in zip(directions, series.pixel_spacing, strict=True):
        corner = np.interp(along, heights, series.positions @ direction)
        index.append((points @ direction - corner) / spacing)
    return np.array(index)


def depth_in(region: NDArray) -> NDArray:
    """The distance in mm to the nearest voxel outside, less half a step."""
    distance = ndimage.distance_transform_edt(region).astype(np.float32)
    return ndimage.gaussian_filter(distance - 0.5, 0.6) * STEP_MM


def signed_depth(region: NDArray) -> NDArray:
    """The same, and negative outside."""
    inward, outward = (ndimage.distance_transform_edt(side) for side in (region, ~region))
    depth = np.where(region, inward - 0.5, 0.5 - outward).astype(np.float32)
    return ndimage.gaussian_filter(depth, 0.5) * STEP_MM


def sample(field: NDArray, local: NDArray) -> NDArray:
    """A field of the grid, at points in the orbit's own coordinates."""
    index = np.moveaxis((local - CORNER_MM) / STEP_MM, -1, 0)[::-1]
    return ndimage.map_coordinates(field, index, np.float32, order=1, mode="nearest")


def sample_vectors(field: NDArray, local: NDArray) -> NDArray:
    return np.stack([sample(part, local) for part in field], -1)


@dataclass(frozen=True)
class Tones:
    """How a scan shows three tissues, in its own units."""

    fat: float
    muscle: float
    water: float


CT_TONES = Tones(-90, 55, 10)


class OrbitSpace:
    """Each field is an array of SHAPE. `local` holds each voxel's place in mm along `axes`.
    `parts` are masks of the nerve, the muscles and the gland, if the scan has labels of them."""

    def __init__(
        self,
        series: Series,
        globe: Image,
        orbit: Image,
        modality: str = "CT",
        parts: Mapping[str, Image] | None = None,
    ):
        self.globe, self.orbit, self.parts, self.is_ct = globe, orbit, parts or {}, modality == "CT"
        self.centre, self.axes = orbit_axes(globe, orbit)
        self.local = np.moveaxis(np.indices(SHAPE, np.float32)[::-1], 0, -1) * STEP_MM + CORNER_MM
        points = self.centre + self.local @ self.axes
        index = series_index(series, points)
        self.image = ndimage.map_coordinates(series.pixels, index, np.float32, 1, "nearest")
        self.off_axis = np.hypot(self.local[..., 0], self.local[..., 2])
        in_globe, in_orbit = (label.at(points, 0) >= 0.5 for label in (globe, orbit))
        self.from_globe = depth_in(~in_globe)
        if self.is_ct:
            hard = ndimage.gaussian_filter(self.image, 0.5) > BONE_HU
        else:  # bone gives no signal, so it is taken to be all that lies beside the orbit
            hard = (self.off_axis > 18) | (self.local[..., 1] < -4)
        self.bone = hard & ~in_globe & ~in_orbit
        self.from_wall = depth_in(in_orbit | in_globe) - PERIOSTEUM_MM
        lids = (self.local[..., 1] > 0) & (self.off_axis < 20) & (self.local[..., 1] < 33)
        self.loose = in_orbit | in_globe | (lids & ~ndimage.binary_dilation(self.bone))
        self.tones = CT_TONES if self.is_ct else self._measure_tones()
        self.is_t2 = not self.is_ct and self.tones.water > 2 * self.tones.muscle

    def part(self, *names: str) -> NDArray:
        """The depth in mm below the surface of these parts together."""
        points = self.centre + self.local @ self.axes
        return signed_depth(np.sum([self.parts[name].at(points) for name in names], 0) >= 0.5)

    def air(self) -> NDArray:
        """That of the sinuses, and on MRI their bone too."""
        limit = -300 if self.is_ct else 0.5 * min(self.tones.muscle, self.tones.fat)
        return (self.image < limit) & (self.from_wall < 0) & (self.local[..., 1] < 2)

    def _measure_tones(self) -> Tones:
        """Behind the globe, most of the orbit is fat and a quarter is muscle or nerve."""
        muscle, fat = np.quantile(
            self.image[(self.from_wall > 1.5) & (self.from_globe > 2)], (0.15, 0.8)
        )
        if self.parts:
            muscle = np.median(self.image[self.part(*MUSCLES) > 0.7])
        water = np.median(self.image[np.linalg.norm(self.local, axis=-1) < 6])
        return Tones(float(fat), float(muscle), float(water))

    def to_local(self, points: NDArray) -> NDArray:
        return (points - self.centre) @ self.axes.T

    def nearest(self, local: NDArray) -> tuple[NDArray, ...]:
        """The index of the voxel at each point."""
        index = np.rint((local - CORNER_MM) / STEP_MM).astype(int)[:, ::-1]
        return tuple(np.clip(index, 0, np.subtract(SHAPE, 1)).T)

    def mask(self, depth: NDArray) -> Image:
        """Where a field is positive, at twice the grid's resolution."""
        (box,) = ndimage.find_objects(ndimage.binary_dilation(depth > 0).astype(np.uint8))
        zoom = 2 - 1 / np.array(depth[box].shape)
        corner = self.centre + self.local[box][0, 0, 0] @ self.axes
        affine = affine_of(self.axes * STEP_MM / 2, corner)
        return Image((ndimage.zoom(depth[box], zoom, order=1) > 0).astype(np.uint8), affine)

    def globe_shift(self, forward_mm: float, sideways: NDArray) -> NDArray:
        """With as much of the sideways movement as the bone allows."""
        globe = self.local[self.from_globe < 0]
        for share in (1, 0.5, 0):
            shift = np.array([0, forward_mm, 0]) + share * sideways
            if sample(self.bone.astype(np.float32), globe + shift).max() < 0.3:
                break
        return shift

    def displacement(self, inflow: NDArray, shift: NDArray) -> NDArray:
        """From each voxel to where its tissue lay, as three fields, after each voxel has taken
        in `inflow` times its volume and the globe has moved by `shift`."""
        velocity, start = self._velocity(inflow), self.local[self.loose]
        source = start.copy()
        for _ in range(5):
            step = sample_vectors(velocity, source) / 5
            source -= step / np.maximum(np.linalg.norm(step, axis=1, keepdims=True) / 2, 1)
        clearance = depth_in(self.loose)
        flowed = (source - start) * np.clip(clearance[self.loose] / 2, 0, 1)[:, None]

        from_moved = sample(self.from_globe, start - shift)
        swept = np.minimum(self.from_globe[self.loose], from_moved).clip(0)
        to_wall = np.clip(clearance[self.loose] - 0.5, 1e-3, 6)
        carried = (to_wall / (to_wall + swept) * np.clip(1.2 - swept / 7, 0, 1))[:, None]
        source = start + flowed * (1 - carried) - shift * carried

        # Neither bone nor a second copy of the globe may be drawn into the fat.
        for field, least in ((clearance, clearance[self.loose]), (self.from_globe, from_moved)):
            rising = np.array(np.gradient(ndimage.gaussian_filter(field, 1.5))[::-1])
            for _ in range(3):
                lack = np.minimum(least, 1.5) - sample(field, source)
                wrong = (lack > 0.1) & (from_moved > 0)
                way = sample_vectors(rising, source[wrong])
                way /= np.linalg.norm(way, axis=1, keepdims=True) + 1e-6
                source[wrong] += way * lack[wrong, None]
        moves = np.zeros((3, *SHAPE), np.float32)
        moves[:, self.loose] = (source - start).T
        moves[:, sample(self.from_globe, self.local - shift) < 0.5] = -shift[:, None]
        return moves

    def _velocity(self, inflow: NDArray) -> NDArray:
        """Darcy flow, which leaves by the eyelids. It is solved at half the resolution."""
        fluid = self.loose[::2, ::2, ::2]
        first, second = neighbours(fluid, np.eye(3, dtype=int))[:2]
        links = sparse.coo_array((np.ones(len(first)), (first, second)), (fluid.sum(),) * 2)
        outlet = self.local[::2, ::2, ::2][fluid][:, 1] > 16
        matrix = sparse.csgraph.laplacian(links + links.T) + sparse.diags_array(outlet + 1e-5)
        sources = ndimage.uniform_filter(inflow, 3)[::2, ::2, ::2][fluid] * (2 * STEP_MM) ** 2
        pressure = np.zeros(fluid.shape)
        pressure[fluid] = sparse.linalg.cg(matrix.tocsr(), sources, rtol=1e-3)[0]
        nearest = ndimage.distance_transform_edt(~fluid, None, False, True)
        slopes = np.gradient(pressure[tuple(nearest)], 2 * STEP_MM)[::-1]
        zoom = np.divide(SHAPE, fluid.shape)
        return -np.array([ndimage.zoom(slope, zoom, np.float32, order=1) for slope in slopes])


def neighbours(region: NDArray, offsets: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The pairs of a region's voxels that lie one of the offsets apart: each voxel's number in
    the order of `array[region]`, and which offset it is."""
    numbers = np.full(region.shape, -1)
    numbers[region] = np.arange(region.sum())
    numbers = np.pad(numbers, 1, constant_values=-1)
    at = np.argwhere(region) + 1
    others = numbers[tuple((at + offsets[:, None]).T)]
    first, which = np.nonzero(others >= 0)
    return first, others[first, which], which
