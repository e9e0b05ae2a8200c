"""What surgeons and technologists put in and before an eye. No outline changes."""

import torch
from torch import Tensor
from torch.nn import functional

from training.simulate.draw import Draw, blur, dot, inside, length, mix, ramp
from training.simulate.injuries import Patch
from training.simulate.tissues import Tissues


def fill_globe(draw: Draw, tissues: Tissues, patch: Patch, points: Tensor) -> tuple[Tensor, Tensor]:
    """With blood or silicone oil, wholly or in part. Also gives the share that is filled."""
    cavity = inside(patch.globe + draw.uniform(0.3, 1.9), 1.0)
    behind_lens = inside(-points[..., 1] - draw.uniform(2, 8), 1.0)
    clots = inside(draw.smooth(9) - draw.uniform(-1, 2), 0.7)
    filled = cavity * mix(1, behind_lens, draw.chance(0.45)) * mix(1, clots, draw.chance(0.25))
    filling = draw.uniform(*tissues.filling) + tissues.mottle * draw.white() * draw.uniform(0, 1)
    # Oil and blood may leave the lens to be seen, where it is denser than they are.
    filling = mix(filling, torch.maximum(filling, patch.image), draw.chance(0.4))
    return mix(patch.image, filling, filled), filled


def buckle(draw: Draw, tissues: Tissues, patch: Patch, points: Tensor) -> Tensor:
    """A band or a sponge, round the globe's equator or a part of it."""
    axis = functional.normalize(draw.constant(0, 1, 0) + draw.vector(0.15), dim=-1)
    thick, wide = draw.uniform(0.6, 2.6), draw.uniform(1.2, 4)
    out = (patch.globe - thick - draw.uniform(-0.3, 0.4)) / thick
    back = (dot(points, axis) - draw.uniform(-2, 4)) / wide
    section = mix(torch.hypot(out, back), torch.maximum(out.abs(), back.abs()), draw.chance(0.4))
    arc = inside(dot(points, draw.direction()) - draw.uniform(-6, 25))
    sponge = mix(tissues.air, tissues.darkest, draw.uniform(0, 0.9))
    level = mix(draw.uniform(*tissues.bone) / 2, sponge, draw.chance(0.6))
    return mix(patch.image, level, inside((section - 1) * thick) * arc)


def shield(draw: Draw, patch: Patch, points: Tensor) -> Tensor:
    """A sheet of bismuth before the eye, on CT. Behind it the tissue reads too dense."""
    x, y, z = points.unbind(-1)
    gap = draw.log_uniform(2, 14)
    flat = -y - 12 - gap + x * draw.uniform(-0.3, 0.1) + x**2 * draw.uniform(0, 0.01)
    height = mix(flat, length(points) - 12 - gap, draw.chance(0.3) * (y < 0))
    level = inside((z - draw.uniform(-5, 5)).abs() - draw.uniform(12, 35), 2.0)
    in_air = 1 - ramp(patch.image, -700.0, -200.0) * draw.chance(0.7)
    sheet = inside((height - 1).abs() - draw.uniform(0.5, 2)) * level * in_air * (y < 0)
    glow = (-height.abs() / draw.log_uniform(4, 25)).exp() * draw.log_uniform(30, 600)
    streaks = (dot(points, draw.vector(0.7, 0.3, 0.1)) + 2 * draw.smooth(12)).sin()
    image = patch.image + glow * level * (1 + draw.uniform(0, 0.5) * streaks)
    return mix(image, draw.log_uniform(600, 6000), sheet * (patch.globe > 1))


def softened(draw: Draw, intact: Tensor, painted: Tensor) -> Tensor:
    """Blurs what was painted as a scanner would have, or its sharpness would give it away."""
    near = (4 * blur((painted != intact).float())).clamp(max=1)
    return mix(painted, blur(painted), near * draw.uniform(0.2, 1.2).clamp(max=1))
