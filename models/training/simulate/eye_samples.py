"""Batches of simulated scans of one orbit, for the networks that look at one."""

from dataclasses import replace

import torch
from torch import Tensor

from training.networks.inputs import Input
from training.simulate import acquisition, fractures, injuries, lesions, treatments
from training.simulate.bank import Bank, read
from training.simulate.draw import Draw, blur, dot, mix, transform
from training.simulate.injuries import Patch
from training.simulate.tissues import TISSUES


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


def simulate_eyes(
    eyes: Eyes,
    injured_share: float,
    fractured_share: float,
    mass_share: float,
    treated_share: float = 0,
) -> tuple[Tensor, Patch]:
    """The network's input, and the image with its true outlines."""
    if eyes.bank.modality == "CT" and eyes.bank.rng.random() < mass_share:
        patch, _, _ = with_mass(eyes)
    else:
        patch = injure(eyes, injured_share, fractured_share)
    tissues = TISSUES[eyes.bank.modality]
    patch.image = injuries.disturb_surroundings(eyes.draw, tissues, patch, eyes.points, 0.2)
    if eyes.bank.modality == "CT" and eyes.bank.rng.random() < treated_share:
        patch.image = _treated(eyes, patch)
    return acquire(eyes, patch), patch


def _treated(eyes: Eyes, patch: Patch) -> Tensor:
    """A globe full of blood or oil, a buckle, a shield, or swollen lids."""
    draw, points, tissues, patch = eyes.draw, eyes.points, TISSUES["CT"], replace(patch)
    intact = patch.image
    if draw.happens(0.55):
        patch.image, _ = treatments.fill_globe(draw, tissues, patch, points)
    if draw.happens(0.3):
        patch.image = treatments.buckle(draw, tissues, patch, points)
    patch.image = injuries.swell_lids(draw, tissues, patch, points, 0.3)
    patch.image = treatments.softened(draw, intact, patch.image)
    return treatments.shield(draw, patch, points) if draw.happens(0.2) else patch.image


def injure(eyes: Eyes, injured_share: float, fractured_share: float) -> Patch:
    draw, points, intact, tissues = eyes.draw, eyes.points, eyes.intact, TISSUES[eyes.bank.modality]
    source, injured = injuries.reshape_globe(draw, points, eyes.radius, injured_share)
    fracture = fractures.plan_fracture(draw, points, fractured_share)
    source = fractures.displace_wall(draw, fracture, source, intact.orbit)
    warped, _ = eyes.patch(source)
    alone = injured * draw.chance(0.55) * (fracture.depth.amax((1, 2, 3), keepdim=True) == 0)
    image = injuries.leave_surroundings(draw, tissues, intact, warped, alone)
    patch = Patch(image, warped.globe, mix(warped.orbit, intact.orbit, alone))

    patch = fractures.paint_fracture(draw, tissues, fracture, patch)
    patch.image = injuries.change_contents(draw, tissues, patch, source, injured)
    return injuries.remove_globe(draw, tissues, patch, points, 0.07)


def with_mass(
    eyes: Eyes, thick_muscles: bool = False, lymphoma_share: float = 0.5, sham: bool = False
) -> tuple[Patch, Tensor, Tensor]:
    """Also gives the distance to the mass, and whether it has the lymphoma pattern. A sham one is
    painted as normal tissue, so that the marks of painting do not give a mass away."""
    draw, points = eyes.draw, eyes.points
    growth = lesions.plan_growth(draw, points, eyes.intact, eyes.radius, lymphoma_share)
    patch, _ = eyes.patch(growth.source)
    patch.orbit = eyes.intact.orbit
    distance = lesions.outline(draw, growth, points, patch)
    if thick_muscles:
        patch.image = lesions.thicken_muscles(draw, patch, points)
    if sham:
        density = mix(blur(patch.image), draw.uniform(-110, -65), growth.pushing)
    else:
        density = lesions.mass_density(draw, growth)
    patch.image = lesions.paint(draw, patch, distance, density, eyes.slice_mm)
    return patch, distance, growth.lymphoma


def acquire(eyes: Eyes, patch: Patch, shown: Tensor | float = 1.0) -> Tensor:
    """The network's input from a scan of the patch."""
    draw, spec, modality = eyes.draw, eyes.spec, eyes.bank.modality
    normal = acquisition.slice_normal(draw, modality)
    if modality == "CT":
        image = acquisition.scan_ct(draw, patch.image, normal, acquisition.any_slices(draw, 5.5))
    else:
        image = acquisition.mr_contrast(draw, patch.image, patch.globe)
        image = acquisition.scan_mr(draw, image, normal, acquisition.any_slices(draw, 3.5))
        image = image * face_kept(draw, eyes.points)
    kept = acquisition.cut(draw, normal, 0.2, 2, max(spec.size) * spec.spacing_mm / 2)
    return spec.encode(image, eyes.covered * shown * kept, modality)


def _pose(draw: Draw, spec: Input) -> Tensor:
    """Heads differ in size and shape, and the locator is a little off."""
    size = mix(draw.uniform(0.88, 1.14), draw.uniform(1.1, 1.45), draw.chance(0.1))
    stretch = (draw.vector(0.04).exp() * size[..., None]).flatten(1)
    matrix = draw.rotation(draw.vector(0.13, 0.1, 0.1)) * stretch[:, None]
    points = transform(draw.points + draw.constant(*spec.centre_mm) + draw.vector(1.6), matrix)
    # The globe stays smooth, as real ones are, while the bone around it varies more.
    freedom = (points.norm(dim=-1) / 20).clamp(0.35, 1.2) * draw.uniform(0, 1.1)
    return points + draw.displacement(18) * freedom[..., None]


def face_kept(draw: Draw, points: Tensor) -> Tensor:
    """Defacing zeroes the front of the head. The outlines stay whole, so the network learns to
    draw into the zeros, where the node notices them."""
    facing = torch.nn.functional.normalize(
        draw.vector(0.1, 0.1, 0.4) + draw.constant(0, -1, -0.4), dim=-1
    )
    return 1 - draw.chance(0.1) * (dot(points, facing) > draw.uniform(-8, 16))
