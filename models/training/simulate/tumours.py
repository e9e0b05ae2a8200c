"""Masses of every common kind, on CT and MRI, for the network of the whole orbit.
Points are in mm from the globe's centre, with x towards the nose."""

from dataclasses import dataclass, replace
from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional

from training.simulate import lesions
from training.simulate.draw import Draw, blur, inside, length, mix
from training.simulate.eyes import Eyes
from training.simulate.injuries import Patch
from training.simulate.parts import GLAND, NERVE, read_parts

type Site = Literal["orbit", "nerve", "gland", "wall", "globe"]

SITES: dict[Site, float] = {"orbit": 0.53, "nerve": 0.06, "gland": 0.08, "wall": 0.2, "globe": 0.13}
# On MRI, against the mean of the tissue whose place it takes. That of fat and muscle together is a
# tumour's usual signal, so this must stay small.
LEAST_CONTRAST = 0.07


@dataclass
class Tumour:
    site: Site
    growth: lesions.Growth  # on the coarse grid
    points: Tensor  # of that grid, in the intact orbit


def plan(eyes: Eyes) -> Tumour:
    draw, points = eyes.draw, eyes.points
    site = list(SITES)[int(torch.tensor(list(SITES.values())).multinomial(1))]
    seats = {"nerve": _on_nerve, "gland": _in_gland, "wall": _through_wall, "globe": _in_globe}
    seat = seats[site](eyes) if site in seats else None
    growth = lesions.plan_growth(draw, points, eyes.intact, eyes.radius, seat=seat)
    if site == "globe":
        growth.source = points
    return Tumour(site, growth, points)


def paint(eyes: Eyes, draw: Draw, tumour: Tumour, patch: Patch) -> tuple[Tensor, Tensor]:
    """The image with the mass in it, and the distance to the mass."""
    growth = replace(tumour.growth, shape=draw.enlarged(tumour.growth.shape))
    if draw.happens(0.2):  # it sends strands into the fat
        growth.shape = growth.shape + growth.diffuse * draw.uniform(0.3, 1.2) * draw.smooth(3.5)
    if tumour.site == "globe":
        distance = torch.maximum(growth.shape, patch.globe + draw.uniform(0.3, 1.3))
    elif tumour.site == "wall":
        lobed = growth.shape + draw.uniform(0, 2.5) * draw.smooth(11)
        distance = torch.maximum(lobed, draw.uniform(0, 1) - patch.globe)
    else:
        distance = lesions.outline(draw, growth, draw.enlarged(tumour.points), patch)
    if eyes.bank.modality == "CT":
        level = _density(draw, tumour, distance)
    else:
        level = _signal(draw, patch, distance)
    if tumour.site == "wall" and draw.happens(0.8):  # the bone in it is gone
        patch = replace(patch, image=mix(patch.image, patch.image.clamp(max=60), inside(distance)))
    return lesions.paint(draw, patch, distance, level, eyes.slice_mm), distance


def _on_nerve(eyes: Eyes) -> lesions.Seat:
    """A spindle or a sleeve, as a glioma or a meningioma."""
    draw = eyes.draw
    centre = _centre_of(eyes, NERVE, draw.constant(6, 24, 0))
    axis = functional.normalize(centre - draw.constant(0.5, 6, 0) + draw.vector(0.8), dim=-1)
    centre = centre + axis * draw.uniform(-5, 3)[..., None] + draw.vector(0.6)
    return lesions.Seat(centre, draw.uniform(4.8, 10), axis, draw.uniform(1.3, 2.8))


def _in_gland(eyes: Eyes) -> lesions.Seat:
    """The whole gland, swollen along the wall and back from the entrance, where it lies."""
    draw, points = eyes.draw, eyes.points
    gland = _centre_of(eyes, GLAND, draw.constant(-12, 2, 9)) + draw.vector(1, 2, 1)
    cramped = (eyes.intact.orbit + 2).clamp(min=0) + (2 - eyes.intact.globe).clamp(min=0)
    centre = lesions.best(points, length(points - gland) + 3 * cramped)
    axis = functional.normalize(draw.constant(0.2, 1, 0) + draw.vector(0.5), dim=-1)
    return lesions.Seat(centre, draw.uniform(8, 16), axis, draw.uniform(1, 1.5))


def _centre_of(eyes: Eyes, part: int, usual: Tensor) -> Tensor:
    """The usual place stands in where the part has no label."""
    share = read_parts(eyes.parts, eyes.points)[..., part, None]
    total = (eyes.points * share).sum((1, 2, 3), True) + usual
    return total / (share.sum((1, 2, 3), True) + 1)


def _through_wall(eyes: Eyes) -> lesions.Seat:
    """From a sinus, or from the bone itself. It always reaches well into the orbit."""
    draw, points = eyes.draw, eyes.points
    sinuses, temple = draw.constant(0.7, 0, -0.4), draw.constant(-0.7, 0, 0.3)
    leaning = mix(sinuses, temple, draw.chance(0.4)[..., None])
    towards, beyond = functional.normalize(draw.direction() + leaning, dim=-1), draw.uniform(-3, 6)
    across = points - draw.constant(0.3, 1, 0) * points[..., 1:2]
    misfit = (
        (eyes.intact.orbit - beyond) ** 2
        + (points[..., 1] - draw.uniform(5, 28)) ** 2 / 6
        + length(across - towards * 12) ** 2 / 15
    )
    radius = (beyond + draw.uniform(4.5, 11)).clamp(min=6)
    return lesions.Seat(
        lesions.best(points, misfit), radius, draw.direction(), draw.uniform(1, 1.3)
    )


def _in_globe(eyes: Eyes) -> lesions.Seat:
    """A dome or a ball on the wall, mostly behind the equator."""
    draw = eyes.draw
    towards = functional.normalize(draw.direction() + draw.constant(0, 0.6, 0), dim=-1)
    radius = draw.uniform(4.5, 11)
    height = torch.minimum(draw.uniform(5, 14), 1.8 * radius)
    centre = towards * (eyes.radius - 1 - height + radius)[..., None]
    return lesions.Seat(centre, radius, draw.direction(), draw.uniform(1, 1.3))


def _density(draw: Draw, tumour: Tumour, distance: Tensor) -> Tensor:
    solid = lesions.mass_density(draw, tumour.growth)
    if tumour.site == "globe":
        solid = solid.clamp(min=40) + draw.uniform(0, 20)
    if draw.happens(0.3 if tumour.site in ("globe", "nerve") else 0.1):
        grains = inside(draw.smooth(4) + draw.uniform(-0.3, 2), 0.4) * inside(distance + 0.8)
        return mix(solid, draw.log_uniform(150, 900), grains)
    if tumour.site != "globe" and draw.happens(0.35):
        contents = mix(draw.uniform(-130, -25), draw.uniform(-10, 30), draw.chance(0.4))
        return _cyst(draw, distance, solid, contents + draw.uniform(0, 10) * draw.smooth(7))
    return solid


def _signal(draw: Draw, patch: Patch, distance: Tensor) -> Tensor:
    """Nearly any, since sequences and masses differ so much."""
    share, axes = inside(distance), (1, 2, 3)
    replaced = (patch.image * share).sum(axes, True) / (share.sum(axes, True) + 1)
    level = mix(draw.uniform(0.2, 0.7), draw.uniform(0.3, 1.3), draw.chance(0.35))
    apart = mix(LEAST_CONTRAST, -LEAST_CONTRAST, (replaced > 0.5).float()) * draw.uniform(1, 1.8)
    level = torch.where((level - replaced).abs() < LEAST_CONTRAST, replaced + apart, level)
    level = level * (1 + draw.log_uniform(0.02, 0.25) * draw.smooth(6))
    if draw.happens(0.18):
        return _cyst(draw, distance, draw.uniform(0.15, 0.6), draw.uniform(0.1, 1.5))
    return level


def _cyst(draw: Draw, distance: Tensor, wall: Tensor, contents: Tensor) -> Tensor:
    return mix(wall, contents, blur(inside(distance + draw.uniform(0.8, 2.2))))
