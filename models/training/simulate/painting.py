"""Paints an orbit from its labels, in any contrast, so that the labels are exactly right."""

import torch
from torch import Tensor
from torch.nn import functional

from training.simulate.draw import Draw, blur, dot, inside, length, mix, ramp
from training.simulate.injuries import Patch, fill_air
from training.simulate.parts import FAT, GLAND, LENS, MUSCLES, NERVE, TUBES, WALL
from training.simulate.tissues import Range, Tissues


def paint_contents(
    draw: Draw, tissues: Tissues, patch: Patch, points: Tensor, parts: Tensor, chosen: Tensor
) -> Tensor:
    """The fat and what lies in it. `parts` are their shares, [B, Z, Y, X, part]."""
    fat, muscle = draw.uniform(*tissues.fat), draw.uniform(*tissues.soft)
    other = mix(fat, muscle, draw.uniform(0.4, 1))
    spread = torch.randn(draw.batch, 1, 1, 1, parts.size(-1), device=draw.device)
    levels = muscle[..., None] + tissues.mottle * spread
    levels[..., NERVE] -= draw.uniform(0, 3) * tissues.mottle
    levels[..., FAT], levels[..., LENS], levels[..., WALL] = fat, other, other
    painted = other + weigh(parts, levels - other[..., None])
    vessels = (draw.smooth(3).abs() - draw.uniform(0.3, 2)).clamp(min=0) * draw.uniform(0, 0.25)
    painted = painted + (muscle - fat) * vessels.clamp(max=0.5) * parts[..., FAT]
    painted = mix(painted, blur(painted), draw.uniform(0, 1))
    painted = painted + tissues.mottle * draw.uniform(0, 1) * draw.white()
    behind = inside(patch.orbit + draw.uniform(0.2, 1.6)) * ramp(points[..., 1], 2.0, 6.0)
    labelled = weigh(parts, draw.constant(*[n not in (LENS, WALL) for n in range(levels.size(-1))]))
    where = torch.maximum(behind, labelled) * (1 - inside(patch.globe + 0.3))
    return mix(patch.image, painted, where * chosen)


def line_wall(draw: Draw, tissues: Tissues, patch: Patch, parts: Tensor) -> Tensor:
    """Fat or soft tissue along the wall, since what touches the bone must not move the outline."""
    layer = inside(patch.orbit + draw.uniform(-0.3, 1)) * inside(-patch.orbit - draw.uniform(2, 6))
    layer = layer * inside(draw.smooth(20) - draw.uniform(0, 2), 1.0) * inside(1 - patch.globe)
    bone = ramp(
        patch.image, tissues.soft[1], tissues.soft[1] + draw.uniform(5, 25) * tissues.mottle
    )
    free = (
        (1 - bone)
        * (1 - parts[..., TUBES].sum(-1))
        * (patch.image > (tissues.air + 3 * tissues.darkest) / 4)
    )
    level = mix(draw.uniform(*tissues.fat), draw.uniform(*tissues.soft), draw.chance(0.35))
    return mix(patch.image, level + tissues.mottle * draw.white(), layer * free)


def fill_sinuses(draw: Draw, image: Tensor, t1: Tensor, orbit: Tensor) -> Tensor:
    """On MRI, fluid and swollen lining can be as bright as the fat beyond a thin dark wall."""
    x, y, z = draw.points.unbind(-1)
    sinus = ramp(torch.maximum(x - 6, -z - 8 + 0.3 * x), 0.0, 3.0) * ramp(y, -24.0, -20.0)
    sinus = sinus * (1 - ramp(t1, 0.12, 0.3)) * inside(draw.uniform(0.4, 1.6) - orbit)
    sinus = sinus * inside(orbit - draw.log_uniform(3, 40) + 2 * draw.smooth(8))
    return mix(image, draw.uniform(0.3, 1.6) * (1 + 0.1 * draw.smooth(6)), sinus)


def flood_sinuses(draw: Draw, tissues: Tissues, patch: Patch) -> Tensor:
    """On CT, blood or mucus takes the place of the air beside the orbit. A thin wall that the air
    hid then shows faintly."""
    where = ramp(draw.points[..., 1], -17.0, -13.0) * inside(draw.uniform(-0.3, 0.8) - patch.orbit)
    where = where * inside(patch.orbit - draw.log_uniform(4, 60) + 2 * draw.smooth(12))
    wall = draw.uniform(-60, 250).clamp(min=0) * (1 - (patch.orbit - 0.8).abs() / 1.3).clamp(min=0)
    fluid = draw.uniform(15, 75) + tissues.mottle * draw.uniform(0, 1.5) * draw.grain() + wall
    filled = fill_air(tissues, patch.image, fluid, where)
    return mix(filled, torch.maximum(filled, fluid), where * (patch.image < tissues.darkest))


def enhance_on_mr(draw: Draw, image: Tensor, parts: Tensor, known: Tensor) -> Tensor:
    """Contrast agent in the muscles and the gland, and fluid in the nerve's sheath."""
    gains = torch.zeros(draw.batch, 1, 1, 1, parts.size(-1), device=draw.device)
    gains[..., MUSCLES] = (draw.uniform(0, 0.5) * draw.chance(0.5))[..., None]
    gains[..., GLAND] = gains[..., TUBES][..., 1] + draw.uniform(0, 0.2)
    known = known[:, None, None, None]
    nerve = parts[..., NERVE] * known[..., NERVE]
    core = ramp(blur(blur(nerve)), 0.55, 0.8)
    sheath = nerve * (1 - core) * draw.uniform(0, 1) * draw.chance(0.5)
    return image + weigh(parts, gains * known) + sheath


def shift_fat(draw: Draw, image: Tensor, t1: Tensor) -> Tensor:
    """MRI shows fat up to a few mm from where it is, along one axis."""
    fat, moved = image * ramp(t1, 0.45, 0.8), draw.direction() * draw.uniform(0.3, 1.5)[..., None]
    return image - fat + draw.lookup(fat, draw.points + moved)


def paint_globe(
    draw: Draw, modality: str, patch: Patch, points: Tensor, radius: Tensor, chosen: Tensor
) -> tuple[Tensor, Tensor]:
    """Its coats, iris and lens, for any gaze. Also gives the share of the lens, which may be
    displaced or absent."""
    vitreous, sclera, coat, lens_level, wall = _globe_look(draw, modality)
    gaze = functional.normalize(draw.constant(0, -1, 0) + draw.vector(0.15, 0, 0.12), dim=-1)
    thick, wide = draw.uniform(1.5, 2.5), draw.uniform(3.8, 4.7)
    seat = radius - draw.uniform(1.9, 5.2) - thick
    loose = draw.chance(0.07)[..., None]
    centre = mix(gaze * seat[..., None], draw.direction() * draw.uniform(2, 7)[..., None], loose)
    axis = mix(gaze, draw.direction(), loose)
    along = dot(points - centre, axis)
    across = (dot(points - centre, points - centre) - along**2).clamp(min=1e-4)
    level = (along**2 / thick**2 + across / wide**2).sqrt()
    slope = (along**2 / thick**4 + across / wide**4).sqrt()
    lens = inside((level - 1) * level / slope, 1.2) * inside(patch.globe + 1) * draw.chance(0.88)

    forward = dot(points, gaze)
    ciliary = (-(((forward - seat) / 2.5) ** 2)).exp() * draw.uniform(0, 2)
    pupil = (length(points) ** 2 - forward**2).clamp(min=0).sqrt() - draw.uniform(1.5, 4)
    iris = inside((forward - seat - thick).abs() - draw.uniform(-0.3, 0.5), 1.2) * (pupil > 0)
    lining = 1 - inside(patch.globe + wall + draw.uniform(-0.3, 0.6) + ciliary, 1.2)
    painted = mix(vitreous, coat, torch.maximum(lining, iris))
    painted = mix(mix(painted, lens_level, lens), sclera, 1 - inside(patch.globe + wall, 1.2))
    painted = mix(painted, blur(painted), draw.uniform(0, 1))
    painted = painted + draw.white() * draw.uniform(0, 8 if modality == "CT" else 0.02)
    return mix(patch.image, painted, inside(patch.globe, 1.2) * chosen), lens


def weigh(parts: Tensor, weights: Tensor) -> Tensor:
    """The sum over the parts, with a weight for each."""
    column = weights.expand(len(parts), 1, 1, 1, -1).flatten(1)[..., None]
    return (parts.flatten(1, 3) @ column).view(parts.shape[:-1])


def _globe_look(draw: Draw, modality: str) -> list[Tensor]:
    """The levels of the vitreous, the sclera, the coat within it and the lens, and then the
    thickness of what shows as sclera."""
    ranges: tuple[Range, ...]
    wall_mm = 0.5, 1.2
    if modality == "CT":
        ranges = (0, 22), (45, 100), (35, 90), (65, 140)
    elif draw.happens(0.45):  # T2, where bright fat and vitreous may all but hide the sclera
        hidden = draw.happens(0.4)
        coats = ((0.5, 0.95), (0.2, 0.9)) if hidden else ((0.05, 0.55), (0.4, 1.2))
        ranges = (0.65, 1.6), *coats, (0.05, 0.4)
        wall_mm = wall_mm if hidden else (0.35, 0.9)  # the choroid is as bright as the vitreous
    elif draw.happens(0.6):  # T1 or FLAIR. In the real 3D T1 scans the whole wall is grey
        ranges = (0.04, 0.28), (0.12, 0.6), (0.25, 0.8), (0.3, 0.6)
        wall_mm = 0.7, 1.4
    else:  # proton density, or FLAIR that leaves some of the signal
        ranges = (0.25, 0.9), (0.03, 0.35), (0.2, 0.8), (0.1, 0.8)
    return [draw.uniform(*limits) for limits in (*ranges, wall_mm)]
