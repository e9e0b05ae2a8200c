"""One head as a course of studies, through the node: how far each followed measure moves when
nothing has changed, and how well a known change is measured."""

import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from training.data.dicom_reader import read_stack
from training.data.dicom_writer import AXIAL, write_slices
from training.data.images import AIR_HU, Series
from training.data.phantom import rotation
from training.data.scans import Labelled
from training.data.split import TEST_HEADS
from training.evaluate import alterations as alter
from training.evaluate import edits
from training.evaluate.orbit_space import OrbitSpace
from training.evaluate.planted import Growth, plant
from training.evaluate.runs import AS_MR, SIDES, Program
from training.evaluate.tables import print_table

THIN_MM, MR_HEADS = 3.0, 5
SLICES_MM = {"thin": (1.5, 1.5, 2.5), "thick": (5.0, 5.0, 4.0)}  # of three rescans in turn
TURN_DEG, NOISE = 8, 5
GROWN, PUSHED_MM, MASS_ML = 1.1, 4, (2.0, 3.5)
ONLY_MASSES = {("mass", side): 0.0 for side in SIDES}
DEVIATIONS = 3  # so that few reports have a false change among their two dozen


@dataclass
class Study:
    """`change` names what happened since the one before. Its truth is by structure and side."""

    series: Series
    change: str | None = None
    truths: dict[tuple[str, str], float] | None = None


@dataclass
class Observed:
    slices: str
    study_change: str | None
    entry: dict[str, Any]  # of `changes` in result.json
    truth: float

    @property
    def row(self) -> str:
        structure = self.entry["structure"]
        is_muscle = structure.endswith(("rectus", "group", "oblique"))
        return f"{'muscle' if is_muscle else structure} {self.entry['measure']}"


class Course:
    def __init__(self, scan: Labelled):
        self.scan, self.rng = scan, np.random.default_rng(zlib.crc32(scan.name.encode()))
        face = alter.face_of(scan, "orbit", 8, 52)
        self.series = face if scan.modality == "CT" else alter.in_twelve_bits(face)
        self.eyes = list(zip(scan.label("globe"), scan.label("orbit"), strict=True))
        self.middle = scan.centres("orbit").mean(0)

    def rescanned(self, series: Series, slices_mm: float, scale: float = 1) -> Series:
        """The head is turned and its slices fall elsewhere, with new noise."""
        turn = rotation(self.rng.uniform(-TURN_DEG, TURN_DEG, 3)).T
        laid = replace(
            series,
            positions=scale * (series.positions - self.middle) @ turn,
            orientation=(series.orientation.reshape(2, 3) @ turn).ravel(),
            pixel_spacing=scale * series.pixel_spacing,
        )
        outside = AIR_HU if self.scan.modality == "CT" else 0
        sliced = alter.around(
            alter.reformatted(laid, AXIAL, slices_mm, outside), np.zeros(3), 48, 85
        )
        return replace(
            sliced, pixels=sliced.pixels + self.rng.normal(0, NOISE, sliced.pixels.shape)
        )

    def with_masses(self, ml: float) -> tuple[Series, list[float]]:
        series, volumes = self.series, []
        growths = (
            Growth(ml, 54, 3, 0.1, "cone", 18, 40),
            Growth(ml, 54, 3, 0.6, "periphery", 10, 40),
        )
        for eye, growth in zip(self.eyes, growths, strict=True):
            planted = plant(series, OrbitSpace(series, *eye), np.random.default_rng(0), growth)
            series = planted.series
            volumes.append(planted.mask.ml)
        return series, volumes

    def plain(self, slices: tuple[float, ...], known: bool) -> Iterator[Study]:
        yield from (Study(self.rescanned(self.series, mm)) for mm in slices)
        if known:
            yield Study(self.rescanned(self.series, slices[-1], GROWN), "The head is 10% larger")

    def pushed(self, mm: float) -> Iterator[Study]:
        yield Study(self.rescanned(self.series, mm))
        pushed = edits.proptosis(edits.Eye(self.series, *self.eyes[1]), PUSHED_MM)
        truths = {("protrusion", "left"): float(PUSHED_MM)}
        yield Study(self.rescanned(pushed, mm), f"A globe moves {PUSHED_MM} mm", truths)

    def courses(self, known: bool) -> Iterator[tuple[str, Iterator[Study]]]:
        """`known`: with the known changes too, which are tried on thin slices."""
        for name, slices in SLICES_MM.items():
            yield name, self.plain(slices, known and name == "thin")
        if self.scan.modality != "CT":
            return
        small, volumes = self.with_masses(MASS_ML[0])
        for name, slices in SLICES_MM.items():
            yield name, (Study(self.rescanned(small, mm), truths=ONLY_MASSES) for mm in slices)
        if known:
            mm = SLICES_MM["thin"][0]
            large, grown = self.with_masses(MASS_ML[1])
            truths = {("mass", s): b - a for s, a, b in zip(SIDES, volumes, grown, strict=True)}
            growth = Study(self.rescanned(large, mm), "A mass grows by 1.5 mL", truths)
            yield "thin", iter([Study(self.rescanned(small, mm)), growth])
            yield "thin", self.pushed(mm)


def _truth(study: Study, entry: dict[str, Any]) -> float:
    """NAN where it is not known."""
    if study.truths is not None:
        name = entry["structure"] if entry["measure"] == "volume" else entry["measure"]
        return study.truths.get((name, entry["side"]), np.nan)
    power = 3 if entry["measure"] == "volume" else 1
    return entry["before"] * (GROWN**power - 1) if study.change else 0.0


def measure_changes(scan: Labelled, program: Program, known: bool) -> list[Observed]:
    stacks, studies = [], []
    with tempfile.TemporaryDirectory() as scratch:
        for patient, (slices, course) in enumerate(Course(scan).courses(known)):
            for year, study in enumerate(course, 2020):
                folder = Path(scratch, f"{patient} {year}")
                write_slices(
                    folder,
                    **vars(study.series),
                    **(AS_MR if scan.modality == "MR" else {}),
                    PatientID=str(patient),
                    PatientBirthDate="19800101",
                    StudyDate=f"{year}0101",
                )
                stacks.append(read_stack(folder))
                studies.append((f"{scan.modality}, {slices}", study))
        outcomes = list(program.run(stacks))
    observed = [
        Observed(slices, study.change, entry, _truth(study, entry))
        for (slices, study), outcome in zip(studies, outcomes, strict=True)
        for entry in (outcome.result["follow_up"] or {}).get("changes", [])
        if entry["status"] == "measured"
    ]
    return [one for one in observed if np.isfinite(one.truth)]


def choose_heads(scans: list[Labelled]) -> list[Labelled]:
    """One thin series of each head, which can be sliced anew."""
    heads: dict[str, Labelled] = {}
    for scan in scans:
        enough = sum(other.modality == "MR" for other in heads.values()) >= MR_HEADS
        if scan.head in heads or scan.orbit_label == "cut" or (enough and scan.modality == "MR"):
            continue
        if scan.series().thickness <= THIN_MM:
            heads[scan.head] = scan
    return list(heads.values())


def _spread(group: list[Observed]) -> str:
    entries = [one.entry for one in group]
    if not entries:
        return ""
    relative = entries[0]["measure"] == "volume"
    changes = np.array([e["change"] / (e["before"] if relative else 1) for e in entries])
    limit = DEVIATIONS * np.sqrt(np.mean(changes**2))
    beyond = sum(entry["within_repeatability"] is False for entry in entries)
    shown = f"{limit:.0%}" if relative else f"{limit:.1f} mm"
    return f"{shown} ({beyond} of {len(entries)})"


def print_repeatability(title: str, observed: list[Observed]) -> None:
    """Three times the root mean square of the changes, and how many the program called beyond."""
    still = [one for one in observed if one.study_change is None]
    columns = [f"{modality}, {slices}" for modality in ("CT", "MR") for slices in SLICES_MM]
    rows = [
        [row, *(_spread([o for o in still if (o.row, o.slices) == (row, c)]) for c in columns)]
        for row in dict.fromkeys(one.row for one in still)
    ]
    print_table([title, *columns], rows)


def print_known_changes(observed: list[Observed]) -> None:
    groups = defaultdict(list)
    for one in observed:
        if one.study_change is not None:
            groups[one.study_change, one.slices, one.row, one.entry["unit"]].append(one)
    rows = []
    for (change, slices, row, unit), group in groups.items():
        truths = np.array([one.truth for one in group])
        errors = np.array([one.entry["change"] for one in group]) - truths
        met = np.abs(errors) <= (0.5 if unit == "mm" else 0.1 * truths)
        figures = f"{truths.mean():+.2f} {unit}", f"{errors.mean():+.2f}", f"{max(abs(errors)):.2f}"
        rows.append([change, slices, row, *figures, f"{met.sum()} of {len(met)}"])
    titles = ["Change", "Slices", "Measure", "True", "Mean error", "Worst", "Within 0.5 mm or 10%"]
    print_table(titles, rows)


def evaluate_changes(scans: list[Labelled], program: Program) -> None:
    """The limits come from the first table, which is of the training heads."""
    for title, tested in (("Training heads", False), ("Test heads", True)):
        heads = choose_heads([scan for scan in scans if (scan.head in TEST_HEADS) == tested])
        observed = [one for scan in heads for one in measure_changes(scan, program, tested)]
        print_repeatability(title, observed)
    print_known_changes(observed)
