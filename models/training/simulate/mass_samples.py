"""Batches of simulated CT of one orbit with and without masses, for the segmenter and the
classifier."""

import torch
from torch import Tensor

from training.networks.inputs import Input
from training.simulate import injuries, lesions
from training.simulate.bank import Bank
from training.simulate.draw import Draw, blur, inside, mix
from training.simulate.eye_samples import acquire, injure, with_mass
from training.simulate.eyes import Eyes
from training.simulate.injuries import Patch
from training.simulate.tissues import TISSUES

NO_MASS_MM = 24.0
LYMPHOMA_SHARE = 0.72  # for the segmenter, which finds this pattern the harder to learn


def simulate_masses(bank: Bank, draw: Draw, spec: Input) -> tuple[Tensor, Tensor]:
    """The network's input, and the share of each voxel that is mass."""
    return alter_orbits(Eyes(bank, draw, spec))


def alter_orbits(eyes: Eyes) -> tuple[Tensor, Tensor]:
    """The same for given views, which hold no real mass."""
    rng, draw, points, patch = eyes.bank.rng, eyes.draw, eyes.points, eyes.intact
    kind = rng.choice(["mass", "sham", "injured", "intact"], p=[0.66, 0.06, 0.14, 0.14])
    distance = torch.full_like(patch.image, NO_MASS_MM)
    if kind == "mass":
        thick_muscles = rng.random() < 0.08
        patch, distance, _ = with_mass(eyes, thick_muscles, LYMPHOMA_SHARE)
        if rng.random() < 0.15:
            distance = torch.minimum(distance, _add_another(draw, eyes, points, patch))
    else:
        if kind == "sham":
            patch, _, _ = with_mass(eyes, sham=True)
        elif kind == "injured":
            patch = injure(eyes, 0.65, 0.3)
        if rng.random() < 0.25:
            patch.image = lesions.thicken_muscles(draw, patch, points)
    disturbed = injuries.disturb_surroundings(draw, TISSUES["CT"], patch, points, 0.0)
    patch.image = mix(disturbed, patch.image, inside(distance))
    return acquire(eyes, patch), inside(distance, 1.5 * eyes.spec.spacing_mm)[:, None]


def simulate_patterns(bank: Bank, draw: Draw, spec: Input) -> tuple[Tensor, Tensor]:
    """One mass with its mask as the last channel, and whether it has the lymphoma pattern."""
    eyes = Eyes(bank, draw, spec)
    patch, distance, lymphoma = with_mass(eyes)
    return with_rough_mask(draw, acquire(eyes, patch), distance), lymphoma[:, None]


def with_rough_mask(draw: Draw, inputs: Tensor, distance: Tensor) -> Tensor:
    """A segmenter's outline is smoother than the truth, and a little off."""
    drawn = blur(distance.clamp(-3, 3)) + draw.uniform(-0.4, 0.3) + 0.3 * draw.smooth(10)
    return torch.cat([inputs, (drawn < 0).float()[:, None]], 1)


def _add_another(draw: Draw, eyes: Eyes, points: Tensor, patch: Patch) -> Tensor:
    """Paints a mass that pushes nothing, and gives the distance to it."""
    growth = lesions.plan_growth(draw, points, patch, eyes.radius)
    growth.shape = growth.shape + draw.uniform(0, 3)
    distance = lesions.outline(draw, growth, points, patch)
    density = lesions.mass_density(draw, growth)
    patch.image = lesions.paint(draw, patch, distance, density, eyes.slice_mm)
    return distance
