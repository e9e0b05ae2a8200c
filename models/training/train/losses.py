"""What training minimises. Each takes logits and the truth, shaped [N, C, ...]."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

# In voxels: a false mass of this size costs half of what missing a whole one does.
FALSE_MASS_VOXELS = 100
# The globe, the orbit, PARTS, then a mass. A small surface counts more, and so do the first two.
ANATOMY_WEIGHTS = [w / 1000 for w in (5, 2, 9, 3.5, 3.5, 4.5, 4.5, 2.5, 3, 4, 0.2, 0.05, 4)]
USUAL_MASS_VOXELS = 3000  # a smaller one counts for more, up to twice
CHANGE_WEIGHT = 2.0  # as a multiple of the first two


def region_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy, and a Dice loss in the form whose optimum is a soft label itself."""
    guess, axes = logits.sigmoid(), [0, *range(2, logits.dim())]
    dice = 2 * (guess * truth).sum(axes) / ((guess**2 + truth**2).sum(axes) + 1)
    return 4 * class_loss(logits, truth) + 1 - dice.mean()


def anatomy_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """The second half of the batch is the first after a change. Besides each error, what the change
    does to that of the globe and the orbit counts: a label's own faults cancel there, so a small
    effect is learned quickly.

    A label whose first voxel is negative is unknown, and costs nothing. The gradient is that of
    cross-entropy; the value is a squared error, which is faster to work out."""
    known = truth[..., :1, :1, :1] >= 0
    weights = known * logits.new_tensor(ANATOMY_WEIGHTS).view(-1, 1, 1, 1) / len(logits)
    size = truth[:, -1].sum((1, 2, 3), keepdim=True)
    weights[:, -1] *= torch.where(size > 0, (USUAL_MASS_VOXELS / size).sqrt().clamp(0.7, 2), 1)
    with torch.no_grad():
        # Channels lie last in memory, and PyTorch is fast only along long, unbroken rows.
        chance = logits.sigmoid()
        first_two = chance[:, :2].contiguous()
        error = chance.sub_(truth)
        rows = weights.movedim(1, -1).repeat(1, 1, 1, logits.size(-1), 1)
        slope = (error.movedim(1, -1) * rows).movedim(-1, 1)
        change = _change_slope(first_two, error[:, :2].contiguous(), weights[:, :2])
        for channel in range(2):
            slope[:, channel] += change[:, channel]
    return _Slope.apply(logits, slope, error)


def _change_slope(chance: Tensor, error: Tensor, weights: Tensor) -> Tensor:
    """Draws the errors of a pair together. A voxel that is sure and right is left alone: its
    fellow's error would push its logit on without bound, and the activations with it."""
    half = len(error) // 2
    unsettled = torch.maximum(4 * chance * (1 - chance), error.abs())
    both = torch.minimum(weights, weights.roll(half, 0))
    return (error - error.roll(half, 0)) * unsettled * (CHANGE_WEIGHT * both)


class _Slope(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, logits: Tensor, slope: Tensor, error: Tensor) -> Tensor:
        context.slope = slope
        return torch.dot(slope.movedim(1, -1).flatten(), error.movedim(1, -1).flatten())

    @staticmethod
    def backward(context: Any, *_: Tensor) -> tuple[Tensor, None, None]:
        return context.slope, None, None


def mass_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """Dice for each sample, so that a small mass and a false one count beside a large one."""
    guess, truth_each = logits.sigmoid().flatten(1), truth.flatten(1)
    total = (guess**2 + truth_each**2).sum(1) + FALSE_MASS_VOXELS
    return 20 * class_loss(logits, truth) + (((guess - truth_each) ** 2).sum(1) / total).mean()


def class_loss(logits: Tensor, truth: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, truth)
