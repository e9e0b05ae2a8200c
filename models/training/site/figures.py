"""The figures of an evaluation, under the names that a manifest's record gives them."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from training.evaluate import estimates
from training.site.diagnoses import BENIGN, MALIGNANT
from training.site.trials import PATTERNS, Trial

# Training weighs both classes alike, so nothing is fitted: least of all to the evaluation.
THRESHOLD = 0.5
MOST_DIAGNOSES = 8

type Figures = dict[str, Any]


def outline_figures(trials: list[Trial]) -> Figures:
    drawn = [trial for trial in trials if trial.pairs]
    pairs = [pair for trial in drawn for pair in trial.pairs]
    return {
        "patients": len(drawn),
        "unmeasured": sum(bool(np.isnan(pair.measured_ml)) for pair in pairs),
        **{
            figure: estimates.mean([trial.mean(figure) for trial in drawn])
            for figure in ("dice", "hd95_mm", "volume_error")
        },
    }


def detection_figures(trials: list[Trial]) -> Figures:
    drawn = [trial for trial in trials if trial.pairs]
    return {
        "patients_with_mass": len(drawn),
        "patients_without": len(trials) - len(drawn),
        "found": estimates.share([trial.found for trial in drawn]),
        "false_alarms": estimates.share([trial.false_mass for trial in trials]),
        "dice": estimates.mean([trial.mean("dice") for trial in drawn]),
    }


def diagnosis_figures(trials: list[Trial]) -> Figures:
    malignant, benign = scores(trials)
    diagnosed = [trial for trial in trials if trial.case.kind in (BENIGN, MALIGNANT)]
    return {
        "benign_diagnoses": _names(trials, BENIGN),
        "malignant_diagnoses": _names(trials, MALIGNANT),
        "benign_patients": len(benign),
        "malignant_patients": len(malignant),
        "unscored": sum(bool(np.isnan(trial.score)) for trial in diagnosed),
        "threshold": THRESHOLD,
        "auc": estimates.auc(malignant, benign),
        "sensitivity": estimates.share(list(malignant >= THRESHOLD)),
        "specificity": estimates.share(list(benign < THRESHOLD)),
    }


def pattern_figures(trials: list[Trial]) -> Figures:
    """For each class that has patients. A mass that was missed or has no pattern is wrong."""
    figures: Figures = {}
    for kind, right in ((MALIGNANT, ("malignant", "mixed")), (BENIGN, ("benign",))):
        if patterns := [trial.pattern for trial in trials if trial.case.kind == kind]:
            counts = [f"{patterns.count(name)} {name or 'none'}" for name in (*PATTERNS, "")]
            figures[f"{kind}_patterns"] = ", ".join(counts)
            figures[f"{kind}_pattern_right"] = estimates.share([p in right for p in patterns])
    return figures


def scores(trials: list[Trial]) -> tuple[NDArray, NDArray]:
    """Of the malignant and the benign. A mass that was missed or not scored is given a score
    beyond the wrong end of the scale, so that it is an error at every threshold."""
    malignant, benign = (
        np.nan_to_num([trial.score for trial in trials if trial.case.kind == kind], nan=worst)
        for kind, worst in ((MALIGNANT, -1), (BENIGN, 2))
    )
    return malignant, benign


def _names(trials: list[Trial], kind: str) -> str:
    counts = Counter(d.name for t in trials if (d := t.case.diagnosis) and d.kind == kind)
    names = sorted(counts, key=lambda name: (-counts[name], name))
    rest = len(names) - MOST_DIAGNOSES
    return ", ".join(names[:MOST_DIAGNOSES]) + (f" and {rest} more" if rest > 0 else "")
