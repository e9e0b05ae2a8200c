"""The tables for masses in docs/accuracy.md. Every interval is of 95%."""

from collections import Counter
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from training.evaluate import score_blend as blend
from training.evaluate.estimates import auc
from training.evaluate.mass_kinds import THROUGH_WALL
from training.evaluate.mass_trials import MassTrial, SeriesTrial
from training.evaluate.mass_truth import Truth
from training.evaluate.tables import numbers, print_table, rate

THIN_MM = 3.0
TOUCH_MM = 1.0
CLEAR_GAPS_MM = (0.5, 2.0)  # between these, labels cannot say whether two things touch
SHARES = {  # what is counted for each kind: the member of result.json, and its value
    "Oval": ("shape", "oval"),
    "Moulded": ("shape", "moulded"),
    "Indistinct": ("margin", "indistinct"),
    "Fat": ("fat", True),
    "Calcium": ("calcium", True),
    "Eroded": ("bone", "eroded"),
    "Thickened": ("bone", "thickened"),
    "Beyond": ("beyond_orbit", True),
}
# For a feature and what it is to tell: whether a mass is such, or None if it does not count.
LIMITS: dict[tuple[str, str], Callable[[Truth], bool | None]] = {
    ("in_cone", "intraconal"): lambda t: t.compartment == "intraconal" if t.compartment else None,
    ("in_cone", "extraconal"): lambda t: t.compartment == "extraconal" if t.compartment else None,
    ("ovality", "a haemangioma"): lambda t: t.drawn_as == "haemangioma",
    ("edge_mm", "infiltrating"): lambda t: t.kind == "infiltrating",
    ("fat_share", "fatty"): lambda t: t.kind == "fatty",
    ("eroded_mm2", "through a wall"): lambda t: t.kind in THROUGH_WALL,
    ("beyond_orbit_ml", "through a wall"): lambda t: t.kind in THROUGH_WALL,
}


def print_mass_tables(every: list[SeriesTrial]) -> None:
    for modality in ("CT", "MR"):
        trials = [trial for trial in every if trial.scan.modality == modality]
        if not any(trial.searched for trial in trials):
            print(f"\nNo series of {modality} was searched for masses.")
            continue
        masses = [mass for trial in trials for mass in trial.masses]
        _print_found(modality, masses)
        _print_false(modality, trials)
        _print_place(modality, [mass for mass in masses if mass.reported])
        _print_descriptions(modality, [mass for mass in masses if mass.reported])
    _print_auc(blend.scored(every))
    _print_features([mass for trial in every for mass in trial.masses if mass.reported])
    _list_false(every)


def _by_kind(masses: list[MassTrial]) -> dict[str, list[MassTrial]]:
    kinds = sorted({mass.truth.kind for mass in masses})
    return {kind: [mass for mass in masses if mass.truth.kind == kind] for kind in kinds}


def _print_found(modality: str, masses: list[MassTrial]) -> None:
    def row(name: str, group: list[MassTrial]) -> list[str]:
        def errors(key: str) -> NDArray:
            truths = np.array([getattr(mass.truth, key) for mass in group], float)
            return np.array([mass.number(key) for mass in group]) - truths

        return [
            name,
            rate([mass.reported is not None for mass in group]),
            _spread((mass.dice for mass in group), ".3f"),
            _spread(100 * errors("volume_ml") / [m.truth.volume_ml for m in group], "+.1f"),
            _spread(errors("longest_mm"), "+.1f"),
            _spread(errors("mean_hu"), "+.1f"),
            str(sum(bool(m.reported and m.reported["volume_ml"] is None) for m in group)),
        ]

    groups = _by_kind(masses) | {
        "under 1 mL": [mass for mass in masses if mass.truth.volume_ml < 1],
        f"slices to {THIN_MM:g} mm": [mass for mass in masses if mass.thickness <= THIN_MM],
        "all": masses,
    }
    errors = ["Error of volume, %", "Of length, mm", "Of density, HU", "Given no volume"]
    titles = [f"Planted on {modality}", "Found", "Dice, a miss counting 0", *errors]
    print_table(titles, [row(*group) for group in groups.items()])


def _print_false(modality: str, every: list[SeriesTrial]) -> None:
    """A series that was not searched whole counts only if it has a false mass."""

    def row(name: str, trials: list[SeriesTrial]) -> list[str]:
        counted = [t for t in trials if t.searched or t.false]
        wrong = [t for t in counted if t.false]
        volumes = [mass["volume_ml"] for t in wrong for mass in t.false if mass["volume_ml"]]
        heads = Counter(t.scan.head for t in wrong)
        return [
            name,
            rate([bool(t.false) for t in counted]),
            rate([head in heads for head in {t.scan.head for t in counted}]),
            f"{max(volumes):.1f}" if volumes else "",
            str(len(trials) - len(counted)),
        ]

    without, planted = [t for t in every if not t.masses], [t for t in every if t.masses]
    variants = dict.fromkeys(trial.variant for trial in without)
    rows = [row(v, [t for t in without if t.variant == v]) for v in variants]
    rows += [row("all of these", without), row("beside planted ones", planted)]
    titles = [f"False masses on {modality}", "Series", "Heads", "Largest, mL", "Not searched"]
    print_table(titles, rows)


def _list_false(trials: list[SeriesTrial]) -> None:
    print()
    for trial in trials:
        for mass in trial.false:
            about = [mass.get(key) for key in ("side", "volume_ml", "compartment", "quadrant")]
            print(f"False in {trial.scan.name}, {trial.variant}:", *about)


def _print_place(modality: str, found: list[MassTrial]) -> None:
    """A structure counts where it has a label, and the node outlines it in such a scan."""

    def compartments(thin: bool) -> list[bool]:
        known = [m for m in found if m.truth.compartment and (m.thickness <= THIN_MM) == thin]
        return [(m.reported or {}).get("compartment") == m.truth.compartment for m in known]

    contacts = [
        (name, gap, (name in mass.reported["touches"]) == (gap <= TOUCH_MM))
        for mass in found
        if mass.reported and mass.reported["touches"] is not None
        for name, gap in mass.truth.gaps_mm.items()
        if name not in mass.reported["contact_unknown"]
    ]
    low, high = CLEAR_GAPS_MM
    rows = {
        f"compartment, slices to {THIN_MM:g} mm": compartments(True),
        "compartment, thicker": compartments(False),
        "touched or not, each structure": [right for _, _, right in contacts],
        f"… if the gap is under {low:g} or over {high:g} mm": [
            right for _, gap, right in contacts if not low <= gap <= high
        ],
    }
    for name, _, right in contacts:
        rows.setdefault(f"… {name}", []).append(right)
    print_table([f"Of those found on {modality}", "Right"], [[k, rate(v)] for k, v in rows.items()])


def _print_descriptions(modality: str, found: list[MassTrial]) -> None:
    rows = []
    for kind, group in _by_kind(found).items():
        reported = [mass.reported for mass in group if mass.reported]
        counts = [sum(one.get(key) == value for one in reported) for key, value in SHARES.values()]
        rows.append([kind, str(len(group)), *(str(count or "") for count in counts)])
    print_table([f"Described on {modality}", "Found", *SHARES], rows)


def _print_features(found: list[MassTrial]) -> None:
    """What the limits of the descriptions are set by."""
    rows = []
    for feature, is_positive in LIMITS.items():
        cells = [feature[1]]
        for positive in (False, True):
            group = [mass for mass in found if is_positive(mass.truth) is positive]
            values = blend.features(group, [feature[0]]).astype(float)
            known = values[~np.isnan(values)]
            cells.append(
                numbers(np.quantile(known, (0.05, 0.5, 0.95)), ".2f") if known.size else ""
            )
        rows.append([f"`{feature[0]}`", *cells])
    print_table(["5th, 50th and 95th centiles", "Is it", "No", "Yes"], rows)


def _print_auc(masses: list[MassTrial]) -> None:
    """Its intervals take the masses for independent."""
    lymphoma = blend.are_lymphomas(masses)
    if len({mass.scan.head for mass in masses}) < 2 or lymphoma.all() or not lymphoma.any():
        return
    true_masks = np.array([mass.truth.place_and_shape for mass in masses])
    both = blend.features(masses, (blend.NETWORK, *blend.DESCRIPTORS))
    scores = {
        "the score as reported": np.array([mass.number("score") for mass in masses]),
        "the network alone": both[:, 0],
        "the descriptors alone, fitted to the other heads": blend.by_other_heads(
            masses, both[:, 1:]
        ),
        "both, fitted likewise": blend.by_other_heads(masses, both),
        "place and shape of the true mask, likewise": blend.by_other_heads(masses, true_masks),
    }
    rows = [[name, f"{auc(s[lymphoma], s[~lymphoma]):.2f}"] for name, s in scores.items()]
    print_table(
        [f"{lymphoma.sum()} lymphomas against {(~lymphoma).sum()} haemangiomas", "AUC"], rows
    )


def _spread(numbers: Iterable[float], form: str) -> str:
    values = [number for number in numbers if not np.isnan(number)]
    if len(values) < 2:
        return "n/a"
    return f"{np.mean(values):{form}} ± {np.std(values, ddof=1):{form.lstrip('+')}}"
