"""The parts of one orbit on the training device: the share of each in every voxel."""

import numpy as np
import torch
from torch import Tensor

from training.data.sources import PARTS, Source
from training.simulate.draw import blur

LENS, NERVE, GLAND, FAT, WALL = map(
    PARTS.index, ("lens", "optic_nerve", "lacrimal_gland", "fat", "wall")
)
MUSCLES = slice(NERVE + 1, GLAND)
TUBES = slice(NERVE, FAT)  # the nerve, the muscles and the gland
MARGIN = 3


class Parts:
    def __init__(self, source: Source, side: int, device: str):
        labels = np.pad(source.parts[side], MARGIN)
        filled = np.argwhere(labels) if labels.any() else np.full((1, 3), MARGIN)
        low, high = filled.min(0) - MARGIN, filled.max(0) + MARGIN + 1
        cut = torch.from_numpy(labels[tuple(map(slice, low, high))]).to(device)
        shares = [(blur((cut[None] == n + 1) * 255.0)[0]).byte() for n in range(len(PARTS))]
        self.table = torch.stack(shares, -1).flatten(0, 2)
        self.size = cut.shape[::-1]
        self.step = np.diag(source.parts_affine)[:3].tolist()
        self.origin = (source.parts_affine @ [*(low[::-1] - MARGIN), 1])[:3].tolist()
        self.known = torch.tensor(source.parts_known[side], dtype=torch.float32, device=device)

    def at(self, points: Tensor) -> Tensor:
        """[Z, Y, X, part], from 0 to 255, of the nearest voxel."""
        x, y, z = (
            ((along - origin) / step + 0.5).clamp_(0, size - 1).int()
            for along, origin, step, size in zip(
                points.unbind(-1), self.origin, self.step, self.size, strict=True
            )
        )
        index = (z * self.size[1] + y) * self.size[0] + x
        return self.table.index_select(0, index.flatten()).unflatten(0, index.shape)


def read_parts(orbits: list[Parts], points: Tensor) -> Tensor:
    """[B, Z, Y, X, part]"""
    shares = [orbit.at(own) for orbit, own in zip(orbits, points, strict=True)]
    return torch.stack(shares).float().mul_(1 / 255)
