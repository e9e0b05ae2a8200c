"""Batches of simulated scans of one orbit, for the networks that look at one."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from training.networks.inputs import Input
from training.simulate import acquisition, fractures, injuries, lesions, pushes, treatments
from training.simulate.bank import Bank
from training.simulate.draw import Draw, blur, dot, mix
from training.simulate.eyes import Eyes
from training.simulate.injuries import Patch
from training.simulate.tissues import TISSUES


@dataclass(frozen=True)
class Shares:
    """Of the orbits. The last three are of those on CT."""

    injured: float
    fractured: float
    pushed: float
    with_mass: float
    treated: float


def simulate_eyes(bank: Bank, draw: Draw, spec: Input, shares: Shares) -> tuple[Tensor, Patch]:
    """The network's input, and the image with its true outlines."""
    on_ct = bank.modality == "CT"
    if on_ct and bank.rng.random() < shares.pushed:
        eyes, patch = _pushed(bank, draw, spec)
    elif on_ct and bank.rng.random() < shares.with_mass:
        patch, _, _ = with_mass(eyes := Eyes(bank, draw, spec))
    else:
        patch = injure(eyes := Eyes(bank, draw, spec), shares.injured, shares.fractured)
    tissues = TISSUES[bank.modality]
    patch.image = injuries.disturb_surroundings(draw, tissues, patch, eyes.points, 0.2)
    if on_ct and bank.rng.random() < shares.treated:
        patch.image = _treated(eyes, patch)
    return acquire(eyes, patch), patch


def _pushed(bank: Bank, draw: Draw, spec: Input) -> tuple[Eyes, Patch]:
    """The globe has moved, and the nerve may hold back its pole. The points go with the globe."""
    shift = pushes.plan_shift(draw, 1)
    eyes = Eyes(bank, draw, spec, shift * draw.uniform(0.5, 1)[..., None])  # the locator lags
    source = pushes.move_globe(eyes, eyes.points, shift)
    patch, _ = eyes.patch(pushes.tent_globe(draw, source, eyes.radius, 0.45))
    patch.orbit, eyes.points = eyes.intact.orbit, eyes.points - shift
    if draw.happens(0.3):
        patch.image = pushes.slide_over_rim(draw, patch, eyes.points)
    return eyes, patch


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


def face_kept(draw: Draw, points: Tensor) -> Tensor:
    """Defacing zeroes the front of the head. The outlines stay whole, so the network learns to
    draw into the zeros, where the node notices them."""
    facing = torch.nn.functional.normalize(
        draw.vector(0.1, 0.1, 0.4) + draw.constant(0, -1, -0.4), dim=-1
    )
    return 1 - draw.chance(0.1) * (dot(points, facing) > draw.uniform(-8, 16))
