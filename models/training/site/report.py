"""What an evaluation shows: its text, a table of patients, and its plots."""

import csv
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from training.evaluate.estimates import Z
from training.site.figures import THRESHOLD, Figures, scores
from training.site.trials import Trial

# Each figure's title and format, in the order in which they are shown.
ROWS = {
    "patients": ("Patients with a mask", ""),
    "patients_without": ("Patients without a mass", ""),
    "found": ("Mass found", ".0%"),
    "false_alarms": ("Patients with a false mass", ".0%"),
    "dice": ("Dice, 0 where nothing was outlined", ".3f"),
    "hd95_mm": ("HD95 of what was outlined, mm", ".1f"),
    "volume_error": ("Absolute error of measured volumes", ".1%"),
    "unmeasured": ("Drawn, but given no volume", ""),
    "benign_patients": ("Benign patients", ""),
    "malignant_patients": ("Malignant patients", ""),
    "unscored": ("Missed or not scored, counted as wrong", ""),
    "auc": ("AUC", ".3f"),
    "sensitivity": (f"Sensitivity at a score of {THRESHOLD}", ".0%"),
    "specificity": (f"Specificity at a score of {THRESHOLD}", ".0%"),
    "malignant_patterns": ("Patterns of the malignant patients", ""),
    "malignant_pattern_right": ("… a malignant or mixed one", ".0%"),
    "benign_patterns": ("Patterns of the benign patients", ""),
    "benign_pattern_right": ("… a benign one", ".0%"),
}


def summary(figures: Figures) -> list[str]:
    shown = [(*row, figures[key]) for key, row in ROWS.items() if figures.get(key) is not None]
    lines = [f"{title:42}{value:{form}}" for title, form, value in shown]
    return [*lines, "In brackets: 95% confidence intervals, over patients."]


def write_patients(path: Path, trials: list[Trial]) -> None:
    headings = "patient_id series_uid diagnosis class dice hd95_mm drawn_ml measured_ml"
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        table = csv.writer(file)
        table.writerow([*headings.split(), "score", "false_mass", "note", "pattern"])
        for trial in trials:
            scan, diagnosis = trial.case.scan, trial.case.diagnosis
            cells = [scan.patient_id, scan.uid, diagnosis and diagnosis.name, trial.case.kind]
            volumes = np.reshape([(p.drawn_ml, p.measured_ml) for p in trial.pairs], (-1, 2)).sum(0)
            numbers = trial.mean("dice"), trial.mean("hd95_mm"), *volumes, trial.score
            table.writerow(
                [
                    *map(_text, cells),
                    *("" if np.isnan(number) else f"{number:.3f}" for number in numbers),
                    "yes" if trial.false_mass else "",
                    _text(trial.note),
                    trial.pattern,
                ]
            )


def plot_agreement(path: Path, trials: list[Trial], structure: str) -> None:
    """Bland and Altman's plot of the volumes."""
    pairs = [(p.drawn_ml, p.measured_ml) for trial in trials for p in trial.pairs]
    drawn, measured = np.reshape([pair for pair in pairs if not np.isnan(pair[1])], (-1, 2)).T
    differences, figure = measured - drawn, Figure(layout="constrained")
    axes = figure.add_subplot(
        title=f"{structure.title()} volume: {len(drawn)} measured of {len(pairs)} drawn",
        xlabel="Mean of measured and drawn, mL",
        ylabel="Measured minus drawn, mL",
    )
    axes.scatter((drawn + measured) / 2, differences, s=16)
    if len(differences) > 1:
        bias, spread = differences.mean(), Z * differences.std(ddof=1)
        limits = f"95% limits of agreement, {bias - spread:+.2f} to {bias + spread:+.2f} mL"
        axes.axhline(bias, color="black", label=f"Mean, {bias:+.2f} mL")
        axes.axhline(bias - spread, color="grey", linestyle="--", label=limits)
        axes.axhline(bias + spread, color="grey", linestyle="--")
        figure.legend(loc="outside lower center")
    figure.savefig(path)


def plot_roc(path: Path, trials: list[Trial], figures: Figures) -> None:
    malignant, benign = scores(trials)
    cuts = np.unique([*malignant, *benign, np.inf])[:, None]
    figure = Figure((5, 5), layout="constrained")
    axes = figure.add_subplot(
        title=f"AUC {figures['auc']:.3f}", xlabel="1 - specificity", ylabel="Sensitivity", aspect=1
    )
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    axes.plot((benign >= cuts).mean(1), (malignant >= cuts).mean(1))
    point = 1 - figures["specificity"].value, figures["sensitivity"].value
    axes.plot(*point, "o", color="black", label=f"At a score of {THRESHOLD}")
    axes.legend(loc="lower right")
    figure.savefig(path)


def _text(cell: object) -> str:
    """A spreadsheet would run what starts like a formula."""
    text = str(cell or "")
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
