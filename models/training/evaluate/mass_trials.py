"""Real scans, with planted masses and without, through the node: the figures for masses."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from training.data.images import Image
from training.data.masks import read_seg
from training.data.scans import Labelled
from training.evaluate.mass_scans import Plan, Variant, variants_of
from training.evaluate.mass_truth import Truth
from training.evaluate.runs import Outcome, Program

LEAST_DICE = 0.25  # from which a reported mass counts as the planted one
TEST_PLANS = {"CT": Plan(5, 2), "MR": Plan(1, 1)}
# The score is fitted on CT. Of the many training heads on MRI, only the first few are altered.
TRAINING_PLANS = {"CT": Plan(7, 1), "MR": Plan(1, 1)}
ALTERED_TRAINING_MRS = 4
AS_IT_IS = Plan(0, 0, look_alikes=False)


@dataclass
class MassTrial:
    scan: Labelled
    thickness: float
    truth: Truth
    reported: dict[str, Any] | None = None  # its entry in result.json; None if it was missed
    dice: float = 0.0

    def number(self, key: str) -> float:
        value = self.reported[key] if self.reported else None
        return np.nan if value is None else value


@dataclass
class SeriesTrial:
    scan: Labelled
    variant: str
    searched: bool  # both orbits, whole
    masses: list[MassTrial]
    false: list[dict[str, Any]]  # the reported masses that match no planted one


def measure_masses(
    scans: Sequence[Labelled], program: Program, folder: Path, training: bool
) -> list[SeriesTrial]:
    plans = TRAINING_PLANS if training else TEST_PLANS
    spared = [scan for scan in scans if training and scan.modality == "MR"][ALTERED_TRAINING_MRS:]
    variants = [
        variant
        for scan in scans
        for variant in variants_of(
            scan, AS_IT_IS if scan in spared else plans[scan.modality], scans, folder
        )
    ]
    outcomes = program.run([variant.stack for variant in variants])
    return [_match(variant, outcome) for variant, outcome in zip(variants, outcomes, strict=True)]


def dice_on_scan(reported: Image, truth: Image) -> float:
    """Both lie on the scan's voxels."""
    shared = np.mean(truth.at(reported.filled()) >= 0.5) * reported.ml
    return float(2 * shared / (reported.ml + truth.ml))


def _match(variant: Variant, outcome: Outcome) -> SeriesTrial:
    """A planted mass is matched to the reported one of its side that overlaps it best."""
    if outcome.result["outcome"] == "failed":
        raise ChildProcessError(f"orbitd failed on {variant.scan.name}, {variant.name}")
    search = outcome.result["masses"]
    unmatched, trials = list(search["found"]), []
    segments = _mass_segments(outcome) if variant.masses else {}
    for truth, mask in variant.masses:
        trial = MassTrial(variant.scan, variant.stack.coarseness_mm, truth)
        for mass in (mass for mass in unmatched if mass["side"] == truth.side):
            dice = dice_on_scan(segments[mass["label"]], mask)
            if dice >= max(LEAST_DICE, trial.dice):
                trial.reported, trial.dice = mass, dice
        unmatched = [mass for mass in unmatched if mass is not trial.reported]
        trials.append(trial)
    return SeriesTrial(variant.scan, variant.name, search["status"] == "done", trials, unmatched)


def _mass_segments(outcome: Outcome) -> dict[str, Image]:
    """Reading the other segments would take longer than the analysis."""
    segments: dict[str, Image] = {}
    for seg in outcome.segs:
        seg.SegmentSequence = [s for s in seg.SegmentSequence if s.SegmentLabel.startswith("Mass")]
        if seg.SegmentSequence:
            segments |= {mask.name: mask.image for mask in read_seg(seg, outcome.scan)}
    return segments
