"""Plants a mass in a real series, to test the mass models.

It shares neither code nor design with the simulation that they are trained on. A mass is what a
front reaches first as it spreads from a seed through the orbit, and the tissue around it flows
out of its way.
"""

from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse

from training.data.images import Image, Series
from training.evaluate.orbit_space import (
    SHAPE,
    STEP_MM,
    OrbitSpace,
    depth_in,
    neighbours,
    sample,
    signed_depth,
)
from training.evaluate.repaint import EDGE_MM, repaint

type Seat = Literal["cone", "periphery", "optic_nerve", "lacrimal_gland", "globe", "wall"]

PROPTOSIS_MM_PER_ML = 0.8
CALCIUM_HU = 700
SCLERA_MM = 0.7
OFFSETS = np.array([offset for offset in product((-1, 0, 1), repeat=3) if offset > (0, 0, 0)])


@dataclass(frozen=True)
class Growth:
    """What decides a mass."""

    volume_ml: float
    tone: float  # its mean, in the scan's units
    patchiness: float
    creep: float  # from 0, a tense oval, to 1, a sheet along the wall and the globe
    seat: Seat
    behind_mm: float  # of its seed, from the globe's centre
    angle_deg: float  # of its seed about the orbit's axis: 0 is outward and 90 is up
    fraying: float = 0  # from 0, a capsule, to 1, strands that fade into the fat
    wall_tone: float | None = None  # of a cyst
    calcified: float = 0  # the share of it that is
    spares_nerve: bool = False  # which then shows within it

    @property
    def outward(self) -> NDArray:
        angle = np.radians(self.angle_deg)
        return np.array([np.cos(angle), 0, np.sin(angle)])

    @property
    def pushed_ml(self) -> float:
        """The rest of its volume takes the place of fat, or of what it grew in."""
        own_ml = {"optic_nerve": 0.5, "lacrimal_gland": 0.7, "wall": 0.55 * self.volume_ml}
        added = 0 if self.seat == "globe" else self.volume_ml - own_ml.get(self.seat, 0)
        return added * (0.95 - 0.6 * max(self.creep, self.fraying))


@dataclass
class Planted:
    series: Series
    mask: Image
    moves: NDArray  # from each voxel of the space to where its tissue lay


def plant(series: Series, space: OrbitSpace, rng: np.random.Generator, growth: Growth) -> Planted:
    """Raises ValueError if it does not fit. The globe moves, so its label no longer holds."""
    off_centre = growth.seat not in ("cone", "optic_nerve")
    sideways = np.clip(-0.5 * growth.pushed_ml * growth.outward * off_centre, -3, 3)
    shift = space.globe_shift(PROPTOSIS_MM_PER_ML * growth.pushed_ml, sideways)
    host = space.part(growth.seat) if growth.seat in ("optic_nerve", "lacrimal_gland") else None
    depth = _grow(space, _room(space, growth, shift, host), host, rng, growth)
    moves = np.zeros((3, *SHAPE), np.float32)
    if growth.pushed_ml > 0:
        core = depth_in((depth > 0) & space.loose).clip(0) ** 3
        moves = space.displacement(core / core.sum() * growth.pushed_ml * 1000 / STEP_MM**3, shift)
    painted = repaint(
        series,
        space,
        rng,
        depth,
        _tones(space, depth, host, rng, growth),
        moves,
        edge_mm=EDGE_MM + 2.5 * growth.fraying,
        soft_only=growth.seat != "wall",
    )
    return Planted(painted, space.mask(depth), moves)


def _blotches(rng: np.random.Generator, size_mm: float) -> NDArray:
    field = ndimage.gaussian_filter(rng.standard_normal(SHAPE, np.float32), size_mm / STEP_MM)
    return field / field.std()


def _tones(
    space: OrbitSpace,
    depth: NDArray,
    host: NDArray | None,
    rng: np.random.Generator,
    growth: Growth,
) -> NDArray:
    patches = _blotches(rng, rng.uniform(1.5, 3))
    tone = growth.tone + growth.patchiness * (patches - patches[depth > 0].mean())
    if growth.wall_tone is not None:
        tone += (growth.wall_tone - tone) * np.clip(1.7 - depth, 0, 1)
    if growth.spares_nerve and host is not None:
        tone += (0.7 * space.tones.muscle - tone) * np.clip(host - 0.3, 0, 1)
    if growth.calcified:
        specks = np.where(depth > 1, _blotches(rng, 1.3), -np.inf)
        level = np.sort(specks[depth > 0])[-max(round(growth.calcified * (depth > 0).sum()), 5)]
        tone[specks > level] = rng.uniform(0.5, 1.3) * CALCIUM_HU if space.is_ct else 0
    return tone


def _room(space: OrbitSpace, growth: Growth, shift: NDArray, host: NDArray | None) -> NDArray:
    """About the depth in mm below the surface of the space in which it may grow."""
    ahead = space.local[..., 1]
    if growth.seat == "globe":
        return np.minimum(signed_depth(space.from_globe < 0) - SCLERA_MM, 5 - ahead)
    walls = space.from_wall if host is None else np.maximum(space.from_wall, host)
    if growth.seat == "wall":
        edge = 27 - np.abs(space.local[..., ::2]).max(-1)
        walls = np.maximum(walls, np.min([edge, -2 - ahead, ahead + 42], axis=0))
    return np.minimum(walls, sample(space.from_globe, space.local - shift))


def _grow(
    space: OrbitSpace, room: NDArray, host: NDArray | None, rng: np.random.Generator, growth: Growth
) -> NDArray:
    """About the depth in mm below the mass's surface."""
    voxels = round(growth.volume_ml * 1000 / STEP_MM**3)
    free = room > 0
    arrival = np.full(SHAPE, np.inf)
    arrival[free] = _arrival(space, room, host, rng, growth)
    if np.isfinite(arrival).sum() < 1.1 * voxels:
        raise ValueError(f"the orbit has no room for a mass of {growth.volume_ml:.1f} mL")
    reached = (arrival <= np.partition(arrival[free], voxels)[voxels]).astype(np.float32)

    # Surface tension. It rounds a tense mass off the wall, where a soft one wets it.
    width = (2.8 - 1.6 * max(growth.creep, 1.2 * growth.fraying)) / STEP_MM
    wetted = ndimage.gaussian_filter(free.astype(np.float32), width).clip(0.05)
    smooth = ndimage.gaussian_filter(reached, width) / wetted ** min(2 * growth.creep, 1)
    level = np.partition(smooth[free], -voxels)[-voxels]
    slope = np.linalg.norm(np.gradient(smooth, STEP_MM), axis=0)
    depth = np.minimum(((smooth - level) / (slope + 0.01)).clip(-3, 3), room)
    parts, _ = ndimage.label(depth > 0)
    largest = np.argmax(np.bincount(parts[parts > 0]))
    return np.where((parts > 0) & (parts != largest), -1, depth)


def _seed(space: OrbitSpace, room: NDArray, host: NDArray | None, growth: Growth) -> int:
    """Its number among the free voxels."""
    free = room > 0
    places = space.local[free]
    aim = growth.outward * {"cone": 5, "optic_nerve": 0}.get(growth.seat, 20)
    aim[1] = -growth.behind_mm
    if host is not None:
        unsuited = -10 * np.minimum(host[free], 1)
    elif growth.seat == "wall":
        unsuited = 10 * np.abs(signed_depth(space.from_wall > 0)[free] + 1)
    elif growth.seat == "globe":
        unsuited = np.zeros(len(places))
    else:
        radius = np.cbrt(growth.volume_ml * 1000 * 3 / (4 * np.pi))
        unsuited = 2 * np.maximum(0.8 * radius * (1 - growth.creep) + 1 - room[free], 0)
    return int(np.argmin(np.linalg.norm(places - aim, axis=1) + unsuited))


def _arrival(
    space: OrbitSpace, room: NDArray, host: NDArray | None, rng: np.random.Generator, growth: Growth
) -> NDArray:
    """When the front reaches each free voxel."""
    free = room > 0
    along_surface = np.exp(-room[free] / 2.5)
    roughness = (0.08 + 0.45 * growth.creep) * _blotches(rng, 4)[free]
    roughness += 1.1 * growth.fraying * _blotches(rng, 1.6)[free]
    slowness = np.exp(roughness - 2 * (growth.creep - 0.25) * along_surface)
    if host is not None:
        slowness[host[free] > 0] *= 0.2
    if growth.seat == "wall":
        slowness[space.air()[free]] *= 0.45
    long_axis = rng.normal((0, 1, 0), 0.4)
    long_axis /= np.linalg.norm(long_axis)
    steps = OFFSETS[:, ::-1]
    shortening = 1 - rng.uniform(1.1, 1.6) ** -2
    lengths = np.sqrt((steps**2).sum(1) - shortening * (steps @ long_axis) ** 2)
    first, second, which = neighbours(free, OFFSETS)
    times = lengths[which] * (slowness[first] + slowness[second])
    graph = sparse.csr_array((times, (first, second)), (len(slowness),) * 2)
    return sparse.csgraph.dijkstra(graph, directed=False, indices=_seed(space, room, host, growth))
