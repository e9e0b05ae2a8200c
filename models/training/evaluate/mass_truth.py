"""What is true of a planted mass, from its mask and from labels that have moved with the tissue."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import spatial

from training.data.images import Image
from training.evaluate.mass_kinds import MOULDS_FROM, SCORED
from training.evaluate.orbit_space import OrbitSpace, label_points, sample, sample_vectors
from training.evaluate.planted import Growth, Planted
from training.labels.maps import MUSCLES

RECTI = MUSCLES[:4]
MOSTLY = 0.75  # of a mass lies in its compartment, unless that is "both"
STEP_MM = 0.8  # of the lattice on which the labels are looked up
FAR_MM = 4.0


@dataclass
class Truth:
    side: str
    kind: str
    drawn_as: str  # which tells a haemangioma from a lymphoma of the same kind
    enhanced: bool
    volume_ml: float
    longest_mm: float
    mean_hu: float | None  # if it is even, and on CT
    compartment: str | None  # if the recti have labels
    gaps_mm: dict[str, float]  # to each structure that has a label, up to FAR_MM
    place_and_shape: list[float]


def truth_of(
    planted: Planted,
    space: OrbitSpace,
    growth: Growth,
    known: Collection[str],
    *,
    side: str,
    drawn_as: str,
    enhanced: bool,
) -> Truth:
    """`known` are the parts whose labels follow the scan, and are no guess."""
    own = space.to_local(planted.mask.filled())
    kind = drawn_as
    if drawn_as in SCORED:
        kind = "moulded" if growth.creep >= MOULDS_FROM else "oval"
    compartment: str | None = "intraocular"
    gaps = {}
    if growth.seat != "globe":
        sources = own + sample_vectors(planted.moves, own)
        compartment = _compartment(space, sources) if len(set(RECTI) & set(known)) >= 3 else None
        moved = _moved_labels(space, planted.moves, own)
        tree = spatial.KDTree(own)
        gaps = {name: _gap(tree, moved[name]) for name in (*known, "globe", "wall")}
    even = space.is_ct and growth.wall_tone is None and not growth.calcified
    return Truth(
        side,
        kind,
        drawn_as,
        enhanced,
        planted.mask.ml,
        longest_mm(planted.mask),
        growth.tone if even and not growth.spares_nerve else None,
        compartment,
        gaps,
        _place_and_shape(planted.mask, space),
    )


def longest_mm(mask: Image) -> float:
    points = mask.filled()
    return float(spatial.distance.pdist(points[spatial.ConvexHull(points).vertices]).max())


def _moved_labels(space: OrbitSpace, moves: NDArray, own: NDArray) -> dict[str, NDArray]:
    """The points of each structure, in the coronal planes through the mass and near it."""
    across = np.arange(-26, 26, STEP_MM)
    along = np.arange(own[:, 1].min() - FAR_MM, own[:, 1].max() + FAR_MM, STEP_MM)
    local = np.stack(np.meshgrid(across, along, across), -1).reshape(-1, 3)
    points = space.centre + local @ space.axes
    outside = space.orbit.at(points) < 0.5
    # The orbit's label also ends at its entrance, where there is no wall.
    bone = space.bone[space.nearest(local)] | (local[:, 1] < -12)
    near = ~outside | (local[:, 1] > -12)
    sources = points[near] + sample_vectors(moves, local[near]) @ space.axes
    labels = {"globe": space.globe, **space.parts}
    found = {name: local[near][label.at(sources) >= 0.5] for name, label in labels.items()}
    return found | {"wall": local[outside & bone]}


def _gap(mass: spatial.KDTree, points: NDArray) -> float:
    """Between the surfaces, which lie about a third of a step beyond the outermost points."""
    distances = mass.query(points, distance_upper_bound=FAR_MM + 1)[0]
    return float(np.clip(distances.min(initial=np.inf) - 2 * STEP_MM / 3, 0, FAR_MM))


def _compartment(space: OrbitSpace, sources: NDArray) -> str:
    """By where the tissue lay whose place the mass has taken, so the cone stretches with a mass
    in it. In each coronal plane behind the equator, it is the convex hull of the recti."""
    recti = [space.to_local(label_points(space.parts[name])) for name in RECTI]
    inside = np.zeros(len(sources), bool)
    for ahead in range(-1, -55, -2):
        sections = [points[np.abs(points[:, 1] - ahead) <= 1][:, ::2] for points in recti]
        here = np.abs(sources[:, 1] - ahead) <= 1
        if all(map(len, sections)):
            hull = spatial.Delaunay(np.concatenate(sections), qhull_options="QJ")
            inside[here] = hull.find_simplex(sources[here][:, ::2]) >= 0
        else:  # behind the muscles' labels, the apex is all cone
            inside[here] = (ahead < -25) & (sample(space.from_wall, sources[here]) > 0)
    share = inside.mean()
    return "intraconal" if share >= MOSTLY else "extraconal" if share <= 1 - MOSTLY else "both"


def _place_and_shape(mask: Image, space: OrbitSpace) -> list[float]:
    """Where it lies in the orbit, its size, its proportions, and how much of its hull it fills."""
    points = space.to_local(label_points(mask))
    short, middle, long = np.sqrt(np.linalg.eigvalsh(np.cov(points.T)))
    off_axis = np.hypot(points[:, 0], points[:, 2]).mean()
    solidity = mask.ml * 1000 / spatial.ConvexHull(points).volume
    shape = np.log([mask.ml, short / middle, middle / long, solidity])
    return [*points.mean(0), off_axis, *shape]
