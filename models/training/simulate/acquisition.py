"""What scanners do to an image: contrast, kernel, slice thickness, noise, streaks and coverage."""

import torch
from torch import Tensor
from torch.nn import functional

from training.simulate.draw import Draw, blur, dot, inside, mix, ramp

SLAB_SAMPLES = 5
BONE_KERNEL, SHARPEST_MR = 3.2, 1.2  # gains of the finest detail

type Slices = tuple[float, float] | None  # the range of their thickness, or None for the scan's own


def any_slices(draw: Draw, thickest: float) -> Slices:
    return (1, thickest) if draw.happens(0.5) else None


def slice_normal(draw: Draw, modality: str) -> Tensor:
    """Mostly axial for CT, at the angles that heads and gantries are tilted to."""
    upright = draw.chance(0.15 if modality == "CT" else 0.5)[..., None]
    other = mix(draw.constant(0, 1, 0), draw.constant(1, 0, 0), draw.chance(0.4)[..., None])
    normal = mix(draw.constant(0, 0, 1), other, upright) + draw.vector(0.08, 0.25, 0.08)
    return functional.normalize(normal, dim=-1)


def scan_ct(draw: Draw, image: Tensor, normal: Tensor, slices: Slices) -> Tensor:
    enhancing = ramp(image, 20.0, 60.0) * (1 - ramp(image, 120.0, 300.0))
    image = image + enhancing * draw.chance(0.25) * draw.uniform(0, 45) * (
        1 + 0.4 * draw.smooth(10)
    )
    image = image + (image - 150).clamp(min=0) * draw.uniform(-0.35, 0.35)
    tissue = ramp(image, -600.0, -200.0)
    shading = draw.uniform(-14, 14) + draw.uniform(0, 7) * draw.smooth(20)
    image = image + tissue * (shading + image.clamp(-150, 150) * draw.uniform(-0.2, 0.2))
    noise = draw.uniform(0, 12) + draw.chance(0.35) * draw.uniform(0, 45)
    noise = draw.grain() * noise + (_streaks(draw, normal) if draw.happens(0.15) else 0)
    image = _acquire(draw, _filtered(draw, image, BONE_KERNEL), noise, normal, slices)
    return image.clamp(-1024, 3071)


def scan_mr(draw: Draw, image: Tensor, normal: Tensor, slices: Slices) -> Tensor:
    image = (
        image
        * (draw.uniform(0, 0.2) * draw.smooth(45) + dot(draw.points, draw.vector(0.006))).exp()
    )
    noise = draw.log_uniform(0.003, 0.06)
    image = _acquire(
        draw, _filtered(draw, image, SHARPEST_MR), draw.grain() * noise, normal, slices
    )
    return (image**2 + (noise * draw.white() / 2) ** 2).sqrt()


def mr_contrast(draw: Draw, image: Tensor, globe: Tensor) -> Tensor:
    """From T1 to T2, to either with fat suppressed, or to something in between."""
    t1 = image.clamp(min=0)
    t2, suppressed = draw.chance(0.4), draw.chance(0.3)
    knee = draw.uniform(0.45, 0.7)
    fat = mix(draw.uniform(0.7, 1.2), draw.uniform(0.05, 0.4), suppressed)
    soft = knee * mix(draw.uniform(0.8, 1.2), draw.uniform(0.35, 0.9), t2)
    curved = (t1 / knee).clamp(max=1) ** draw.log_uniform(0.7, 1.5) * soft
    changed = mix(curved, fat * (0.5 + t1 / 2), ramp(t1, knee, knee + draw.uniform(0.1, 0.35)))
    # Fluid that is dark on T1 also lies in the brain's spaces and in the sinuses' lining.
    fluid = ramp(t1, 0.06, 0.14) * (1 - ramp(t1, 0.2, 0.32)) * ramp(draw.smooth(15), 0.0, 1.0)
    changed = changed + fluid * t2 * draw.uniform(0, 0.8) * (1 - inside(globe - 2))
    vitreous = inside(globe + draw.uniform(0.3, 1.0), 1.0)
    level = (t1 * vitreous).sum((1, 2, 3), True) / (vitreous.sum((1, 2, 3), True) + 1)
    clear = 1 - ramp(blur(t1), level * 1.3 + 0.02, level * 2 + 0.08)
    clear = torch.maximum(clear, ramp(blur(clear), 0.0, 0.45))  # on T2 the choroid is bright too
    changed = mix(changed, draw.uniform(0.7, 1.8), vitreous * clear * t2)
    return mix(t1, changed, (t2 + suppressed + draw.chance(0.3)).clamp(max=1))


def cut(draw: Draw, normal: Tensor, share: float, nearest_mm: float, furthest_mm: float) -> Tensor:
    """One on the side of a random plane that the scan covers."""
    facing = mix(normal, draw.direction(), draw.chance(0.3)[..., None])
    height = dot(draw.points, facing) * (2 * draw.chance(0.5) - 1)
    return 1 - draw.chance(share) * (height > draw.uniform(nearest_mm, furthest_mm))


def _filtered(draw: Draw, image: Tensor, sharpest: float) -> Tensor:
    gain = mix(draw.uniform(-1, 0.3), draw.uniform(0.3, sharpest), draw.chance(0.45))
    return image + (image - blur(image)) * gain * draw.chance(0.6)


def _acquire(draw: Draw, image: Tensor, noise: Tensor, normal: Tensor, slices: Slices) -> Tensor:
    """Averages slabs, adds the noise, and interpolates between slabs as the node does."""
    if slices is None:
        return image + noise
    thickness = draw.uniform(*slices)
    offsets = [(i + 0.5) / SLAB_SAMPLES - 0.5 for i in range(SLAB_SAMPLES)]
    slabs = [draw.lookup(image, draw.points + normal * thickness[..., None] * o) for o in offsets]
    slab = torch.stack(slabs).mean(0) + noise
    step = thickness * mix(draw.uniform(0.5, 1.25), 1.0, draw.chance(0.65))
    past = (dot(draw.points, normal) / step + draw.uniform(0, 1)) % 1
    below = draw.points - normal * (past * step)[..., None]
    return mix(draw.lookup(slab, below), draw.lookup(slab, below + normal * step[..., None]), past)


def _streaks(draw: Draw, normal: Tensor) -> Tensor:
    """Rays in a few slices from metal, in the orbit or as far off as the teeth."""
    offset = draw.points - draw.direction() * draw.log_uniform(3, 70)[..., None]
    first = functional.normalize(torch.linalg.cross(normal, draw.direction()), dim=-1)
    u, v = dot(offset, first), dot(offset, torch.linalg.cross(normal, first))
    angle, reach = torch.atan2(u, v), torch.hypot(u, v)
    rays = sum(
        (2 * angle * draw.log_uniform(1, 30).round() + draw.uniform(0, 7)).sin() for _ in range(4)
    )
    slab = inside(dot(draw.points - draw.vector(6), normal).abs() - draw.uniform(1, 6), 2)
    return rays * slab * draw.log_uniform(20, 250) / (1 + reach / 8)
