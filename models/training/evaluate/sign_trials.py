"""The flags of the eye and the orbit: the spread of the training heads beside each limit, and on
the test heads the share of signs that is flagged, and of healthy scans."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from training.data.dicom_reader import read_stack
from training.data.dicom_writer import write_slices
from training.data.scans import Labelled
from training.data.split import TEST_HEADS
from training.evaluate import alterations as alter
from training.evaluate.edits import Eye
from training.evaluate.runs import AS_MR, Outcome, Program
from training.evaluate.sign_cases import SIGNS, Case, look_alikes, orbits_of, signs
from training.evaluate.tables import print_table, rate

INTACT, THIN_CT_MM = "as it is", 3
OPERATED = "invesalius-0051"  # its right orbit lacks part of its roof, so it is not counted healthy
KINDS = ("CT to 3 mm", "Thicker CT", "MRI")


@dataclass(frozen=True)
class Trial:
    scan: str
    kind: str
    case: Case
    flags: set[tuple[str, str]]  # codes and sides

    @property
    def hit(self) -> bool:
        return any((code, self.case.side) in self.flags for code in self.case.flags.split())


def run_cases(cases: Iterable[Case], modality: str, program: Program) -> list[Outcome]:
    with tempfile.TemporaryDirectory() as scratch:
        stacks = []
        for number, case in enumerate(cases):
            folder, attributes = Path(scratch, str(number)), AS_MR if modality == "MR" else {}
            write_slices(folder, **vars(case.make()), **attributes, PatientAge=case.age)
            stacks.append(read_stack(folder))
        return list(program.run(stacks)) if stacks else []


def try_scan(scan: Labelled, turn: int, program: Program, with_signs: bool) -> Iterator[Trial]:
    series = alter.face_of(scan, "orbit", 5, 45 if scan.modality == "CT" else 70)  # may be sagittal
    cases = [Case(INTACT, lambda: series)]
    outcomes, kind = run_cases(cases, scan.modality, program), KINDS[2]
    if scan.modality == "CT" or with_signs:
        sides = zip(scan.label("globe"), scan.label("orbit"), strict=True)
        orbits = orbits_of([Eye(series, globe, orbit) for globe, orbit in sides], outcomes[0])
        cases += signs(orbits, turn) if with_signs else []
    if scan.modality == "CT":
        kind = KINDS[series.thickness > THIN_CT_MM]
        # A label that is too small would put a buckle inside the globe.
        cases += look_alikes(orbits, turn) if scan.globe_label != "poor" else []
    outcomes += run_cases(cases[1:], scan.modality, program)
    for case, outcome in zip(cases, outcomes, strict=True):
        flags = {(flag["code"], flag["side"]) for flag in outcome.result["flags"]}
        yield Trial(scan.name, kind, replace(case, make=cases[0].make), flags)


def try_scans(scans: list[Labelled], program: Program, with_signs: bool) -> list[Trial]:
    return [t for turn, scan in enumerate(scans) for t in try_scan(scan, turn, program, with_signs)]


def print_limits(scans: list[Labelled], program: Program) -> None:
    """From the node's own log, so that no limit is written down twice."""
    with tempfile.TemporaryFile("w+") as log:
        trials = try_scans(scans, replace(program, limits=log), with_signs=False)
        log.seek(0)
        compared = defaultdict(list)
        for _, name, value, limit in (line.split("|") for line in log if "limit|" in line):
            if np.isfinite(float(value)):
                compared[name].append((float(value), float(limit)))
    rows = []
    for name, pairs in sorted(compared.items()):
        values, limits = np.transpose(pairs)
        spread = f"{values.mean():.3g} ± {values.std():.2g}"
        rows.append([name, str(len(values)), spread, f"{values.max():.3g}", f"{limits.min():g}"])
    print_table(["Training heads", "Values", "Mean ± SD", "Highest", "Lowest limit"], rows)
    print_false_flags(trials)


def print_false_flags(trials: list[Trial]) -> None:
    unedited = [trial for trial in trials if not trial.case.flags]
    healthy = [trial for trial in unedited if trial.scan != OPERATED]
    intact = [trial for trial in healthy if trial.case.name == INTACT]
    rows = [
        [name, rate([bool(trial.flags) for trial in some])]
        for name, some in (("As they are", intact), ("With the look-alikes", healthy))
    ]
    rows += [
        [f"{t.scan}, {t.case.name}", ", ".join(" ".join(flag) for flag in sorted(t.flags))]
        for t in unedited
        if t.flags and (t.scan != OPERATED or t.case.name == INTACT)
    ]
    print_table(["Healthy scans", "Flagged"], rows)


def print_signs(trials: list[Trial]) -> None:
    """In brackets, those with any flag on that side, where that is more."""

    def cell(some: list[Trial]) -> str:
        hits = sum(trial.hit for trial in some)
        noticed = sum(any(side == t.case.side for _, side in t.flags) for t in some)
        return f"{hits} of {len(some)}" + f" ({noticed})" * (noticed > hits) if some else ""

    rows = []
    for sign in SIGNS:
        for size in sign.sizes:
            own = [t for t in trials if (t.case.name, t.case.size) == (sign.name, size)]
            cells = (cell([trial for trial in own if trial.kind == kind]) for kind in KINDS)
            rows.append([f"{sign.name}: {size:g}", *cells])
    print_table(["Flagged, on the right side", *KINDS], rows)
    print_false_flags(trials)


def evaluate_signs(scans: list[Labelled], program: Program) -> None:
    print_limits([scan for scan in scans if scan.head not in TEST_HEADS], program)
    print_signs(try_scans([scan for scan in scans if scan.head in TEST_HEADS], program, True))
