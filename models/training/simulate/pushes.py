"""Soft tissue that pushes soft tissue, while the bone stays where it is. Most functions take
where the intact scan is read for each voxel, and give where it is read after the push."""

import torch
from torch import Tensor
from torch.nn import functional

from training.data.sources import PARTS
from training.simulate.draw import Draw, blur, dot, length, mix, ramp, transform
from training.simulate.eyes import Eyes
from training.simulate.injuries import Patch
from training.simulate.parts import TUBES, read_parts

CLOSED_FROM_MM = 7.0  # behind the globe's centre, bone lies all round the orbit
MOST_PROPTOSIS_MM, MOST_ENOPHTHALMOS_MM = 12.0, 4.0
FAT_HU, SOFT_HU, RIM_HU = -100.0, 70.0, 130.0


def plan_shift(draw: Draw, share: float) -> Tensor:
    """How far the globe moves."""
    forward = draw.uniform(-MOST_ENOPHTHALMOS_MM, MOST_PROPTOSIS_MM)[..., None]
    shift = draw.vector(0.8, 0, 1) + forward * (draw.constant(-0.1, -1, 0) + draw.vector(0.1))
    return shift * draw.chance(share)[..., None]


def move_globe(eyes: Eyes, points: Tensor, shift: Tensor) -> Tensor:
    """Moves and turns it. The lids go with it, and the fat, muscles and nerve are drawn after."""
    draw, offset = eyes.draw, points - shift
    gaze = draw.rotation(draw.vector(0.15, 0.03, 0.2) * draw.chance(0.5)[..., None])
    gap = (length(offset) - eyes.radius - draw.uniform(0, 1.5)).clamp(min=0)
    ahead = ramp(-offset[..., 1], 0.0, 8.0) * draw.uniform(0.3, 0.95)
    slack, power = gap * (1 - ahead) + 1e-4, draw.log_uniform(0.25, 1.8)  # low: as a piston
    lids = _whole_lids(eyes, points, offset, gap)

    def moved(room: Tensor) -> Tensor:
        carried = torch.maximum(torch.where(gap > 0, room / (room + slack), 1) ** power, lids)
        turned = (transform(offset, gaze) - offset) * (carried * (1 - ramp(gap, 0.0, 9.0)))[
            ..., None
        ]
        source = points - shift * carried[..., None] + turned
        # What fills the place that the globe has left comes from beside it, and not from within.
        nearest = (length(offset) - 0.8 * gap).minimum(eyes.radius + 3)
        return source * (nearest / (length(source) + 1e-6)).clamp(min=1)[..., None]

    room = _room(eyes, points)
    # Nothing may be drawn out of the wall, where the orbit narrows.
    return moved(torch.minimum(room, _room(eyes, mix(points, moved(room), draw.constant(0.7)))))


def tent_globe(draw: Draw, points: Tensor, radius: Tensor, share: float) -> Tensor:
    """Draws the back of the globe out into a tip, about where the nerve leaves it."""
    axis = functional.normalize(draw.constant(0.2, 1, 0) + draw.vector(0.15), dim=-1)
    reach = length(points) + 1e-6
    angle = (dot(points, axis) / reach).clamp(-1, 1).acos()
    slope = (1 - angle / draw.uniform(0.6, 1.2)).clamp(min=0) ** draw.uniform(1.7, 2.6)
    lift = draw.chance(share) * draw.uniform(0.5, 4.0) * slope
    drawn = ramp(reach, 0.0, radius + lift) * (1 - ramp(reach - radius - lift, 2.0, 14.0))
    return points * (1 - lift * drawn / reach)[..., None]


def resize_parts(eyes: Eyes, source: Tensor, swollen_share: float) -> Tensor:
    """Thickens or thins each muscle, the nerve and the gland, and bends them. In a swollen orbit
    some are twice as thick, as in thyroid disease."""
    draw = eyes.draw
    patch, _ = eyes.patch(source)
    free = ramp(_room(eyes, source), 0.0, 1.5) * ramp(patch.globe, 0.0, 3.0)
    gains = torch.stack([draw.uniform(-3.5, 3.5) for _ in PARTS[TUBES]], -1)
    swelling = torch.stack([draw.uniform(-5, 13).clamp(min=0) for _ in PARTS[TUBES]], -1)
    gains = gains + swelling * draw.chance(swollen_share)[..., None]
    pressure = (read_parts(eyes.parts, source)[..., TUBES] * gains.clamp(max=13)).sum(-1)
    slopes = torch.gradient(blur(blur(blur(pressure))), spacing=draw.spacing, dim=(3, 2, 1))
    bend = draw.displacement(14) * draw.uniform(0, 0.45)[..., None]
    step = draw.points + (torch.stack(slopes, -1) + bend) * free[..., None]
    for _ in range(2):
        source = torch.stack([draw.lookup(along, step) for along in source.unbind(-1)], -1)
    return source


def slide_over_rim(draw: Draw, patch: Patch, points: Tensor) -> Tensor:
    """Gives a CT image in which the lids and the fat have slid forward right up to the bone, so
    that nothing but the bone shows where the entrance is. The globe stays."""
    front = 1 - ramp(points[..., 1] - draw.uniform(-14, -4), 0.0, 8.0)
    free = front * ramp(patch.globe, 0.5, 2.5)
    way = (draw.constant(0, 1, 0) + draw.vector(0.25)) * draw.uniform(1, 9)[..., None]
    soft = torch.where(patch.globe < 1, draw.uniform(-90, 50), patch.image.clamp(max=SOFT_HU))
    moved = draw.lookup(soft, draw.points + way * free[..., None])
    moved = torch.maximum(moved, patch.image.clamp(max=FAT_HU))
    bone = ramp(patch.image, SOFT_HU, SOFT_HU + draw.uniform(40, 200))
    return mix(patch.image, moved, ramp(free, 0.0, 0.2) * (1 - bone))


def _whole_lids(eyes: Eyes, points: Tensor, offset: Tensor, gap: Tensor) -> Tensor:
    """How far each point goes with the globe, in a face whose lids bulge and are not drawn thin.
    Only CT shows the rim, which must stay."""
    draw = eyes.draw
    if eyes.bank.modality != "CT":
        return torch.zeros_like(gap)
    densest = torch.maximum(eyes.patch(points)[0].image, eyes.patch(offset)[0].image)
    bone = (3 * blur(ramp(densest, RIM_HU, 2 * RIM_HU))).clamp(max=1)
    near = 1 - ramp(gap - draw.uniform(1, 5), 0.0, draw.uniform(4, 12))
    return near * (1 - ramp(points[..., 1], -4.0, 4.0)) * (1 - bone) * draw.chance(0.6)


def _room(eyes: Eyes, points: Tensor) -> Tensor:
    """The distance to the wall from within. Before the rim, the orbit goes on as a tunnel."""
    x, y, z = points.unbind(-1)
    orbit = eyes.orbit_at(torch.stack([x, y.clamp(min=CLOSED_FROM_MM), z], -1))
    overhang = 1.5 * ramp(CLOSED_FROM_MM - y, 0.0, 6.0)
    return (-orbit - 0.5 - overhang).clamp(min=0)
