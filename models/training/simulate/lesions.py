"""Masses grown in an orbit on CT, and the changes that look like one and are none.
Points are in mm from the globe's centre, with x towards the nose."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from training.simulate.draw import Draw, blur, dot, inside, mix, ramp, transform
from training.simulate.injuries import Patch

MOST_PROPTOSIS_MM = 11.0
BONE_HU, GAS_HU = 190.0, -260.0


@dataclass
class Growth:
    """A mass before it is painted. Each trait is drawn with odds that depend on the pattern, so
    that the two patterns overlap."""

    lymphoma: Tensor  # one, or zero for the haemangioma pattern
    diffuse: Tensor  # one where it moulds to what it touches, zero where it stays oval
    sheet: Tensor  # one where it spreads thinly along the wall or the globe
    extraconal: Tensor
    pushing: Tensor  # one where it has moved what lay in its place
    shape: Tensor  # the distance to its surface, if nothing were in its way
    source: Tensor  # where to read the intact scan


@dataclass
class Seat:
    """An oval that takes the place of a pattern's own site and size."""

    centre: Tensor
    radius: Tensor
    axis: Tensor
    elongation: Tensor  # along that axis


def plan_growth(
    draw: Draw,
    points: Tensor,
    intact: Patch,
    globe_radius: Tensor,
    lymphoma_share: float = 0.5,
    seat: Seat | None = None,
) -> Growth:
    lymphoma = draw.chance(lymphoma_share)
    extraconal = mix(draw.chance(0.135), draw.chance(0.71), lymphoma)
    diffuse = mix(draw.chance(0.08), draw.chance(0.7), lymphoma)
    sheet = diffuse * draw.chance(0.65)
    pushing = mix(draw.chance(0.75), draw.chance(0.55), diffuse)
    radius = mix(draw.uniform(5.5, 12), draw.uniform(2.5, 16), draw.chance(0.35))
    radius = mix(radius, 2.5 + 0.8 * radius, extraconal)  # the wall will cut part of it away
    reach = mix(radius * (1 + 0.25 * diffuse), 6 + radius * draw.uniform(0.7, 1.2), sheet)
    if seat:
        radius, reach, sheet = seat.radius, seat.radius, 0 * sheet
        diffuse = diffuse * draw.chance(0.5)
    swelling = draw.chance(0.5) * draw.uniform(0, 10)  # of the fat behind the globe
    proptosis = radius**3 / 300 * draw.uniform(0.3, 0.9) + swelling
    proptosis = proptosis.clamp(max=MOST_PROPTOSIS_MM) * pushing
    gap = mix((radius - proptosis).clamp(max=11), radius * draw.uniform(0.1, 0.6), diffuse)
    centre = seat.centre if seat else _site(draw, points, intact, lymphoma, extraconal, gap, sheet)

    offset = points - centre
    turn = draw.vector(0.4) * (1 + 4 * draw.chance(0.4))[..., None] + draw.constant(0, 0, 0.35)
    stretch = (draw.vector(0.13) + draw.constant(0.06, -0.12, 0.06)).exp()
    level = (transform(offset, draw.rotation(turn)) * stretch).norm(dim=-1)
    if seat:
        shortened = dot(offset, seat.axis) ** 2 * (1 - seat.elongation**-2)
        level = (dot(offset, offset) - shortened).clamp(min=0).sqrt()
    lobes = mix(draw.uniform(-0.04, 0.08).clamp(min=0), draw.uniform(0.04, 0.2), diffuse) * radius
    ragged = diffuse * draw.chance(0.5) * draw.uniform(0, 0.8)
    shape = level - reach + lobes * draw.smooth(14)
    shape = shape + ragged * draw.smooth(5)

    away = functional.normalize(draw.constant(-0.2, -1, 0) - centre / 40, dim=-1)
    shift = away * proptosis[..., None]
    room = _room(points, intact.orbit).clamp(min=0)
    from_globe = ((points - shift).norm(dim=-1) - globe_radius - 1).clamp(min=0)
    carried = (room + 1e-3 * (from_globe == 0)) / (room + from_globe + 1e-3)
    # Tissue keeps most of its volume as it is pushed out of a ball; the wall and globe are rigid.
    displaced = pushing * mix(draw.uniform(0.4, 0.95), draw.uniform(0.1, 0.6), diffuse)
    push = 1 - (1 - displaced * (radius / torch.maximum(level, radius)) ** 3) ** (1 / 3)
    push = push * ramp(room, 0.0, 5.0) * ramp(from_globe, 0.0, 4.0)
    source = points - offset * push[..., None] - shift * carried[..., None]
    return Growth(lymphoma, diffuse, sheet, extraconal, pushing, shape, source)


def outline(draw: Draw, growth: Growth, points: Tensor, patch: Patch) -> Tensor:
    """The distance to the mass once the wall, the globe and the skin have stopped it."""
    room = _room(points, patch.orbit)
    within = mix(-patch.orbit, room, draw.chance(0.5))
    rounding = mix(draw.uniform(0.1, 4), draw.uniform(0.1, 1.5), growth.diffuse)
    on_wall = mix(draw.chance(0.3), draw.chance(0.9), growth.extraconal)
    along = mix(patch.globe, within, on_wall)
    along = mix(along, torch.minimum(patch.globe, within), draw.chance(0.4))
    tapered = along - draw.uniform(0.3, 0.9) * -growth.shape - draw.uniform(0.5, 3)
    thin = _meet(along - draw.uniform(3.5, 11), tapered, rounding)
    distance = mix(growth.shape, _meet(growth.shape, thin, rounding), growth.sheet)
    distance = _meet(distance, draw.uniform(-1.2, 1.3).clamp(min=0) - within, rounding)
    distance = _meet(distance, draw.uniform(-1.5, 1.2).clamp(min=0) - patch.globe, rounding)
    image = blur(patch.image)
    barred = torch.maximum(image - BONE_HU - 150, GAS_HU - image) / 150
    return torch.maximum(distance, barred.clamp(max=3) - 8 * (patch.orbit < -1.5))


def mass_density(draw: Draw, growth: Growth) -> Tensor:
    """Plain or enhanced, and now and then cystic, calcified or unlike either pattern."""
    lymphoma, enhanced = growth.lymphoma, draw.chance(0.35)
    plain = mix(54.0 + 7 * draw.vector(1)[..., 0], draw.uniform(42, 68), lymphoma)
    plain = mix(plain, draw.uniform(5, 110), draw.chance(0.12))
    patches = ramp(draw.smooth(7), -0.6, 1.2)
    patchy = mix(draw.chance(0.85), draw.chance(0.1), lymphoma)
    gain = mix(draw.uniform(15, 50), draw.uniform(40, 120) * patches, patchy)
    uneven = mix(draw.uniform(0, 6), draw.uniform(0, 3), lymphoma) * draw.smooth(6)
    stones = inside(draw.smooth(3) + 2.9, 0.3) * draw.chance(0.06) * (1 - lymphoma)
    return plain + enhanced * gain + uneven + stones * 300


def paint(draw: Draw, patch: Patch, distance: Tensor, density: Tensor, slice_mm: Tensor) -> Tensor:
    """With the noise of the scan, and the partial volume of its slices."""
    edge = draw.spacing * mix(draw.uniform(0.7, 1.6), draw.uniform(1.5, 2.6), draw.chance(0.15))
    share = (0.5 - distance / edge).clamp(0, 1)
    layers = [draw.lookup(share, draw.points + slice_mm * part) for part in (-0.4, 0.4)]
    share = mix(share, (share + layers[0] + layers[1]) / 3, draw.chance(0.8))
    painted = mix(patch.image, density + _noise_like(draw, patch), share)
    return mix(painted, torch.maximum(painted, patch.image), ramp(patch.image, 100.0, BONE_HU))


def thicken_muscles(draw: Draw, patch: Patch, points: Tensor) -> Tensor:
    """The bellies of some muscles, as in thyroid disease, and a plump lacrimal gland."""
    free = inside(patch.orbit + 0.3) * ramp(patch.globe, 1.0, 4.0)
    spread = (
        ramp(patch.image, -40.0, 15.0) * inside(patch.orbit + 1.5) * ramp(patch.globe, 1.5, 3.0)
    )
    for _ in range(7):
        spread = blur(spread)
    level = (draw.uniform(0.13, 0.35) + 0.05 * draw.smooth(25)).clamp(min=0.1)
    level = level + 0.15 * (1 - ramp(points[..., 1], 4.0, 12.0)) + 0.3 * (patch.orbit < -7)
    swollen = ramp(spread, level * 0.75, level * 1.25) * free
    density = draw.uniform(30, 70) + _noise_like(draw, patch)
    return mix(patch.image, torch.maximum(patch.image, density), swollen)


def _site(
    draw: Draw,
    points: Tensor,
    intact: Patch,
    lymphoma: Tensor,
    extraconal: Tensor,
    gap: Tensor,
    sheet: Tensor,
) -> Tensor:
    """The voxel that best suits a drawn depth below the wall, distance back and quadrant."""
    lacrimal = extraconal * mix(draw.chance(0.15), draw.chance(0.45), lymphoma)
    depth = mix(draw.uniform(5, 8), draw.uniform(1, 4.5) * (1 - 0.6 * sheet), extraconal)
    back = mix(draw.uniform(13, 25), draw.uniform(-3, 33), draw.chance(0.35))
    back = mix(back, draw.uniform(-2, 9), lacrimal)
    superolateral = torch.maximum(lacrimal, extraconal * lymphoma * draw.chance(0.3))[..., None]
    quadrant = mix(draw.direction(), draw.constant(-0.8, 0, 0.6) + draw.vector(0.2), superolateral)
    across = points - draw.constant(0.3, 1, 0) * points[..., 1:2]
    misfit = (
        (intact.orbit + depth) ** 2 / 2
        + (points[..., 1] - back) ** 2 / 12
        + (gap * (1 - 0.6 * extraconal) - intact.globe).clamp(min=0) ** 2 / 2
        - dot(across, quadrant) / 2
        + 100 * ((intact.orbit > 0) | (intact.globe < 1) | (points[..., 0] > 22))
    )
    return best(points, misfit)


def best(points: Tensor, misfit: Tensor) -> Tensor:
    least = misfit.flatten(1).argmin(1)[:, None, None].expand(-1, 1, 3)
    return points.flatten(1, 3).gather(1, least)[:, None, None]


def _room(points: Tensor, orbit: Tensor) -> Tensor:
    """The distance to the bony wall from within, with the way out through the entrance open."""
    x, y, z = points.unbind(-1)
    return torch.maximum(-orbit, torch.minimum(18 - torch.hypot(x + 2, z), 3 - y - 0.35 * x))


def _meet(first: Tensor, second: Tensor, rounding: Tensor) -> Tensor:
    """The intersection of two solids, with its edges rounded over so many mm."""
    near = (rounding - (first - second).abs()).clamp(min=0)
    return torch.maximum(first, second) + near**2 / (4 * rounding)


def _noise_like(draw: Draw, patch: Patch) -> Tensor:
    """About as strong as the noise in the vitreous."""
    vitreous, axes = (patch.globe < -4).float(), (1, 2, 3)
    wobble = (patch.image - blur(patch.image)).abs().clamp(max=25) * vitreous
    strength = wobble.sum(axes, True) / (vitreous.sum(axes, True) + 1) * draw.uniform(0.3, 2)
    return draw.grain() * strength
