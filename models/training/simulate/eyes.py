"""The intact orbits that a simulation begins with."""

from dataclasses import replace

import torch
from torch import Tensor

from training.networks.inputs import Input
from training.simulate.bank import Bank, read
from training.simulate.draw import Draw, mix, transform
from training.simulate.injuries import Patch


class Eyes:
    """Random orbits of the bank in random poses, each seen from its globe's centre, with x towards
    the nose. `intact` is what lies at `points`, and `covered` whether the scan reaches there.
    With `shift`, the view is of a globe that will be moved so far."""

    def __init__(self, bank: Bank, draw: Draw, spec: Input, shift: Tensor | float = 0.0):
        self.bank, self.draw, self.spec = bank, draw, spec
        chosen = bank.pick_orbits(draw.batch)
        self.entries = entries = [entry for entry, _ in chosen]
        self.fine = [entry.fine for entry in entries if entry.fine]
        self.distance = [entry.distance for entry in entries if entry.distance]
        self.centre = torch.stack([e.landmarks[0, side] for e, side in chosen])[:, None, None, None]
        self.radius = torch.stack([e.radii[side] for e, side in chosen])[:, None, None, None]
        mirror = [draw.constant(1 - 2 * side, 1, 1) for _, side in chosen]
        self.mirror = torch.stack(mirror)[:, None, None, None]
        steps = torch.stack([entry.slice_mm for entry in entries])
        self.slice_mm = steps[:, None, None, None] * self.mirror
        self.parts = [entry.parts[side] for entry, side in chosen if entry.parts]
        self.points = _pose(draw, spec) + shift
        self.intact, self.covered = self.patch(self.points)

    def patch(self, points: Tensor) -> tuple[Patch, Tensor]:
        in_head = points * self.mirror + self.centre
        image, covered = read(self.fine, in_head)
        distance, _ = read(self.distance, in_head)
        return Patch(image[:, 0], distance[:, 0], distance[:, 1]), covered

    def orbit_at(self, points: Tensor) -> Tensor:
        orbits = [replace(both, voxels=both.voxels[:, 1:2]) for both in self.distance]
        return read(orbits, points * self.mirror + self.centre)[0][:, 0]


def _pose(draw: Draw, spec: Input) -> Tensor:
    """Heads differ in size and shape, and the locator is a little off."""
    size = mix(draw.uniform(0.88, 1.14), draw.uniform(1.1, 1.45), draw.chance(0.1))
    stretch = (draw.vector(0.04).exp() * size[..., None]).flatten(1)
    matrix = draw.rotation(draw.vector(0.13, 0.1, 0.1)) * stretch[:, None]
    points = transform(draw.points + draw.constant(*spec.centre_mm) + draw.vector(1.6), matrix)
    # The globe stays smooth, as real ones are, while the bone around it varies more.
    freedom = (points.norm(dim=-1) / 20).clamp(0.35, 1.2) * draw.uniform(0, 1.1)
    return points + draw.displacement(18) * freedom[..., None]
