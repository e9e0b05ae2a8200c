"""Muscles and a gland that have swollen into the fat, as in thyroid disease, and are no mass."""

import torch
from torch import Tensor
from torch.nn import functional

from training.simulate.draw import Draw, blur, inside, mix, ramp
from training.simulate.injuries import Patch
from training.simulate.parts import FAT, GLAND, MUSCLES, NERVE
from training.simulate.tissues import Tissues

# A part grows to where its blurred share is this much of its greatest: a rectus to about 9 mm.
LEVELS = {"muscle": (0.07, 0.5), "gland": (0.2, 0.5)}


def swell_parts(draw: Draw, tissues: Tissues, patch: Patch, parts: Tensor) -> Tensor:
    """Gives the image, and changes the shares of the `parts` in place."""
    image, axes = patch.image, (1, 2, 3)
    free = inside(patch.orbit + 0.3) * inside(0.4 - patch.globe)
    free = free * (1 - ramp(blur(parts[..., NERVE]), 0.1, 0.4))
    for part in range(MUSCLES.start, GLAND + 1):
        if not draw.happens(0.75 if part == GLAND else 0.45):
            continue
        share = parts[..., part]
        spread = draw.enlarged(blur(blur(functional.avg_pool3d(share[:, None], 2)[:, 0])))
        level = draw.log_uniform(*LEVELS["gland" if part == GLAND else "muscle"])
        level = level * spread.amax(axes, keepdim=True) + 1e-3
        others = parts[..., NERVE:FAT].sum(-1) - share
        grown = ramp(spread, 0.75 * level, 1.25 * level) * free * (1 - others).clamp(min=0)
        grown = torch.maximum(grown, share)
        core = share**4
        own = (image * core).sum(axes, True) / (core.sum(axes, True) + 1e-3)
        tone = own + tissues.mottle * (draw.uniform(-1, 2) + draw.uniform(0, 1) * draw.grain())
        image = mix(image, tone, grown * (1 - core))
        parts[..., FAT] *= 1 - grown
        parts[..., part] = grown
    return image
