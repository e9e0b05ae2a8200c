"""Batches of a site's real masses, in new poses and as other scanners would show them."""

import torch
from torch import Tensor

from training.networks.inputs import Input
from training.simulate.bank import Bank, read
from training.simulate.draw import Draw, inside, mix
from training.simulate.eye_samples import acquire
from training.simulate.eyes import Eyes
from training.simulate.mass_samples import NO_MASS_MM, alter_orbits, with_rough_mask
from training.site.diagnoses import MALIGNANT

CLEAR_MM = 12.0  # further than simulation moves any tissue


def sample_masses(bank: Bank, draw: Draw, spec: Input) -> tuple[Tensor, Tensor]:
    """Half of the views that hold no real mass get simulated ones, injuries and look-alikes, so
    that the model does not unlearn what the site's patients lack."""
    eyes = Eyes(bank, draw, spec)
    inputs, distance = _as_scanned(eyes)
    if distance.min() > CLEAR_MM and bank.rng.random() < 0.5:
        return alter_orbits(eyes)
    return inputs, inside(distance, 1.5 * spec.spacing_mm)[:, None]


def sample_diagnoses(bank: Bank, draw: Draw, spec: Input) -> tuple[Tensor, Tensor]:
    """Only real masses: nothing simulated has a diagnosis."""
    eyes = Eyes(bank, draw, spec)
    inputs, distance = _as_scanned(eyes)
    malignant = [float(entry.source.diagnosis == MALIGNANT) for entry in eyes.entries]
    truth = inputs.new_tensor(malignant).view(-1, 1, 1, 1, 1)
    return with_rough_mask(draw, inputs, distance), truth


def _as_scanned(eyes: Eyes) -> tuple[Tensor, Tensor]:
    """The network's input, which is blank beyond the labels, and the distance to the masses."""
    distances, labelled = read(eyes.distance, torch.addcmul(eyes.centre, eyes.points, eyes.mirror))
    return acquire(eyes, eyes.intact, labelled), mix(distances[:, 2], NO_MASS_MM, 1 - labelled)
