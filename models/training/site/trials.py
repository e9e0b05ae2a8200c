"""Compares what the node reported of one series with what the site drew."""

from dataclasses import dataclass, field

import numpy as np

from training.data import LeftOut
from training.site.cases import Case
from training.site.checks import check_guesses, check_not_own
from training.site.node import Answer
from training.site.solids import Solid, by_side

PATTERNS = ("malignant", "mixed", "benign")  # from the most worrying down
LEAST_OVERLAP = 0.2  # of the smaller of a reported mass and the drawn ones


@dataclass
class Pair:
    """One drawn globe or orbit, or all drawn masses, against the node's. What the node gave no
    outline has a Dice of 0; what it did not measure is NAN."""

    dice: float
    hd95_mm: float
    drawn_ml: float
    measured_ml: float
    volume_error: float


@dataclass
class Trial:
    case: Case
    note: str
    pairs: list[Pair] = field(default_factory=list)
    found: bool = False
    false_mass: bool = False
    score: float = np.nan  # the highest of the reported masses that meet a drawn one
    pattern: str = ""  # the most worrying of theirs, if any has one

    def mean(self, figure: str) -> float:
        """Of "dice", "hd95_mm" or "volume_error", over the pairs that have it."""
        values = [getattr(pair, figure) for pair in self.pairs]
        return np.nan if np.isnan(values).all() else float(np.nanmean(values))


def compare(case: Case, answer: Answer, structure: str) -> Trial:
    check_guesses(case, answer)
    if structure == "mass":
        return _compare_masses(case, answer)
    trial, own = Trial(case, answer.reason(f"{structure}s")), answer.sides(structure)
    for side, drawn in enumerate(by_side(case.solid(structure), own)):
        if drawn.ml:
            trial.pairs.append(_pair(drawn, own[side], answer.volumes(structure)[side] or np.nan))
    if not trial.pairs:
        raise LeftOut(f"its {structure} mask is only a speck")
    return trial


def _compare_masses(case: Case, answer: Answer) -> Trial:
    drawn, reported = case.solid("mass"), answer.masses()
    if not (drawn.ml or reported or answer.result["masses"]["status"] == "done"):
        raise LeftOut(f"it has no mass, and was not searched whole. {answer.reason('masses')}")
    true = [
        mass
        for mass, solid in reported
        if solid.shared_ml(drawn) > LEAST_OVERLAP * min(solid.ml, drawn.ml)
    ]
    scores = [mass["score"] for mass in true if mass["score"] is not None]
    notes = [answer.reason("masses"), *(mass["reason"] for mass in true)]
    trial = Trial(case, " ".join(filter(None, notes)), [], bool(true), len(true) < len(reported))
    trial.score = max(scores, default=np.nan)
    trial.pattern = next((p for p in PATTERNS if any(m["pattern"] == p for m in true)), "")
    if drawn.ml:
        volume = sum(mass["volume_ml"] or np.nan for mass in true) or np.nan
        trial.pairs.append(_pair(drawn, answer.all_masses(), volume))
    return trial


def _pair(drawn: Solid, own: Solid, measured_ml: float) -> Pair:
    check_not_own(drawn, own)
    error = abs(measured_ml / drawn.ml - 1)
    return Pair(drawn.dice(own), drawn.hd95_mm(own), drawn.ml, measured_ml, error)
