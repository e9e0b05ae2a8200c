"""Logistic regressions that tell planted lymphomas from planted haemangiomas."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from training.evaluate.mass_kinds import SCORED
from training.evaluate.mass_trials import MassTrial, SeriesTrial
from training.networks.manifest import update_manifest

# Members of a mass's `features` in result.json.
DESCRIPTORS = ("in_cone", "ovality", "flatness", "moulding", "off_axis_mm", "height_mm")
NETWORK = "network_logit"


def scored(trials: Sequence[SeriesTrial]) -> list[MassTrial]:
    masses = [mass for trial in trials for mass in trial.masses if mass.truth.drawn_as in SCORED]
    return [mass for mass in masses if not np.isnan(mass.number("score"))]


def features(masses: Sequence[MassTrial], names: Sequence[str]) -> NDArray:
    return np.array(
        [[m.reported["features"][name] for name in names] for m in masses if m.reported]
    )


def are_lymphomas(masses: Sequence[MassTrial]) -> NDArray:
    return np.array([mass.truth.drawn_as == "lymphoma" for mass in masses], bool)


def fit(values: NDArray, positive: NDArray) -> tuple[float, NDArray]:
    """The bias and the weights, with a ridge of 1 on the standardised values."""
    mean, deviation = values.mean(0), values.std(0) + 1e-9
    standard, signs = (values - mean) / deviation, np.where(positive, 1, -1)

    def loss(weights: NDArray) -> float:
        agreement = special.log_expit(signs * (standard @ weights[1:] + weights[0])).sum()
        return weights[1:] @ weights[1:] / 2 - agreement

    best = optimize.minimize(loss, np.zeros(len(mean) + 1)).x
    weights = best[1:] / deviation
    return float(best[0] - mean @ weights), weights


def by_other_heads(masses: Sequence[MassTrial], values: NDArray) -> NDArray:
    """Each head's logits, from a regression that was fitted to the others."""
    heads, positive = np.array([mass.scan.head for mass in masses]), are_lymphomas(masses)
    logits = np.zeros(len(masses))
    for head in set(heads):
        bias, weights = fit(values[heads != head], positive[heads != head])
        logits[heads == head] = bias + values[heads == head] @ weights
    return logits


def write_blend(classifier: Path, trials: Sequence[SeriesTrial]) -> None:
    masses, names = scored(trials), (NETWORK, *DESCRIPTORS)
    bias, weights = fit(features(masses, names), are_lymphomas(masses))
    blend = {"bias": bias, **dict(zip(names, weights.tolist(), strict=True))}
    update_manifest(classifier, {"blend": {name: round(w, 4) for name, w in blend.items()}})
    print(f"\nWrote the weights that {len(masses)} masses give into {classifier}")
