"""One head in several forms, through the node: how far its measurements move."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from training.data.dicom_writer import AXIAL, CORONAL, SAGITTAL
from training.data.images import AIR_HU, Series
from training.data.scans import Labelled, read_nifti_series
from training.evaluate import alterations as alter
from training.evaluate.label_checks import STRUCTURES
from training.evaluate.part_trials import PROTRUSION, THICKNESSES, series_of
from training.evaluate.runs import Outcome, Program
from training.evaluate.tables import Column, flag, number, numbers

SLICES_MM = {"CT": (2, 2.5, 3, 4, 5), "MR": (2, 3, 4, 5, 6, 7)}
VOLUMES = [(name, "volume") for name in ("globe", "orbit", *STRUCTURES)]


def _forms(series: Series) -> Iterator[tuple[str, Series]]:
    yield "as it is", series
    yield "mirrored", alter.mirrored(series)
    yield "20 HU noise", alter.noisy(series, 20)
    yield "coronal", alter.reformatted(series, CORONAL, 1)
    yield "sagittal", alter.reformatted(series, SAGITTAL, 1)


def measure_forms(scan: Labelled, program: Program) -> Column:
    """Of a CT."""
    first, *others = program.analyse(_forms(series_of(scan))).items()
    return _most_moved(scan.name, [(first[1], other, name == "mirrored") for name, other in others])


def measure_thickening(scans: list[Labelled], program: Program) -> list[Column]:
    """A column for each thickness, of thin scans of one modality. The node takes the thick slices
    for thin ones, or its own limits would withhold the numbers that they rest on."""
    modality, tried = scans[0].modality, []
    for scan in scans:
        series = series_of(scan)
        outside = AIR_HU if modality == "CT" else 0
        thick = (
            (mm, alter.refined(alter.reformatted(series, AXIAL, mm, outside)))
            for mm in SLICES_MM[modality]
        )
        tried.append(program.analyse([(0, series), *thick], modality))
    return [
        _most_moved(f"{modality}, {mm} mm", [(one[0], one[mm], False) for one in tried])
        for mm in SLICES_MM[modality]
    ]


def measure_routine_mr(folder: Path, program: Program) -> list[Column]:
    paths = sorted(folder.glob("*.nii.gz"))
    scans = (
        (path.name.split(".")[0], alter.in_twelve_bits(read_nifti_series(path))) for path in paths
    )
    return [
        {
            "Right and left": name,
            "globes, mL": numbers(outcome.volumes("globe"), ".1f") + flag(outcome.result),
            "orbits, mL": numbers(outcome.volumes("orbit"), ".1f"),
            "protrusion, mm": numbers(outcome.values(*PROTRUSION), ".1f"),
        }
        for name, outcome in program.analyse(scans, "MR").items()
    ]


def _most_moved(title: str, pairs: list[tuple[Outcome, Outcome, bool]]) -> Column:
    """Each pair says whether its second is mirrored."""
    column = {"Greatest change": title}
    for key in (*THICKNESSES, PROTRUSION, ("globe", "chamber_depth"), *VOLUMES):
        before = np.array([first.values(*key) for first, _, _ in pairs])
        after = np.array([other.values(*key)[:: -1 if turn else 1] for _, other, turn in pairs])
        lost = (np.isfinite(before) & np.isnan(after)).sum()
        change, form = (after / before - 1, ".0%") if key in VOLUMES else (after - before, ".1f")
        row = " ".join(key) + ("" if key in VOLUMES else ", mm")
        column[row] = number(_greatest(change), form) + (f" ({lost} lost)" if lost else "")
        if key == ("globe", "volume"):
            column["IGVD, mL"] = number(_greatest(np.diff(after - before)), ".2f")
    return column


def _greatest(changes: NDArray) -> float:
    return max(abs(changes[np.isfinite(changes)]), default=np.nan)
