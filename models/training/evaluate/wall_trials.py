"""Broken and healthy walls through the node: the scores behind the limits, the flags that were
raised, and the meshes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from training.data.meshes import is_closed, mean_distance, mesh_ml
from training.data.scans import Labelled
from training.data.split import TEST_HEADS
from training.evaluate.runs import SIDES, Outcome, Program
from training.evaluate.tables import number, print_table, rate
from training.evaluate.wall_edits import INTACT, Case, cases

THICKEST_MM = 3.11
OPERATED = "invesalius-0051"  # so no answer is known for it
SCORES = ("beyond_other", "beyond_shape", "within_other")


@dataclass
class Trial:
    scan: Labelled
    case: Case
    thick: bool
    walls: list[dict | None]  # of result.json, right and left
    meshes: list[list[str]]  # rows of a table

    @property
    def unseen(self) -> bool:
        return self.scan.head in TEST_HEADS

    def displaced(self, side: int) -> list[dict]:
        return (self.walls[side] or {}).get("displaced", [])

    def scores(self, name: str) -> list[float]:
        return [one["scores_ml"][name] or 0 for one in self.walls if one]

    @property
    def right(self) -> bool:
        """Just the broken sides are flagged, for the broken wall and the way that it went."""
        return all(
            any(
                self.case.wall in one["walls"] and one["added_ml"] * self.case.ml > 0
                for one in self.displaced(side)
            )
            if side in self.case.sides
            else not self.displaced(side)
            for side in (0, 1)
        )


def measure_walls(scan: Labelled, program: Program) -> Iterator[Trial]:
    variants = dict(cases(scan))
    for case, outcome in replace(program, stl=True).analyse(variants.items()).items():
        walls = [outcome.result.get("walls", {}).get(side) for side in SIDES]
        meshes = [mesh_row(outcome)] if case == INTACT and outcome.meshes else []
        yield Trial(scan, case, variants[case].thickness > THICKEST_MM, walls, meshes)


def mesh_row(outcome: Outcome) -> list[str]:
    meshes = outcome.meshes
    errors = [
        mesh_ml(meshes[f"{side}-{structure}"]) / ml - 1
        for structure in ("globe", "orbit")
        for side, ml in zip(SIDES, outcome.volumes(structure), strict=True)
        if ml
    ]
    gaps = [
        mean_distance(mesh, meshes[name.removesuffix("-mirrored")])
        for name, mesh in meshes.items()
        if name.endswith("-mirrored")
    ]
    closed = f"{sum(map(is_closed, meshes.values()))} of {len(meshes)}"
    return [closed, f"{max(errors, key=abs):+.2%}", number(max(gaps, default=None), ".2f")]


def print_wall_tables(trials: list[Trial]) -> None:
    known = [trial for trial in trials if trial.scan.head != OPERATED]
    print_scores([trial for trial in known if not trial.unseen])
    for thick in (False, True):
        print_flags([trial for trial in known if trial.thick == thick], thick)
    print_sizes([trial for trial in known if not trial.thick and trial.case.sides and trial.right])
    print_table(
        ["Meshes", "Closed", "Volume, at worst", "Mirrored orbit, mm"],
        [[trial.scan.name, *row] for trial in trials for row in trial.meshes],
    )
    for trial in trials:
        if trial.scan.head == OPERATED and trial.case == INTACT:
            print(f"\n{OPERATED}:", *(trial.displaced(side) for side in (0, 1)))


def print_scores(trials: list[Trial]) -> None:
    def row(title: str, summary: Callable, kept: list[Trial]) -> list[str]:
        scores = ([score for trial in kept for score in trial.scores(name)] for name in SCORES)
        return [title, *(number(summary(one) if one else None, ".2f") for one in scores)]

    healthy = [trial for trial in trials if not trial.case.sides]
    print_table(
        ["Scores of the training heads, mL", *SCORES],
        [
            row("Healthy, to 3 mm: highest", max, [t for t in healthy if not t.thick]),
            row("Healthy, thicker: highest", max, [t for t in healthy if t.thick]),
            row("Both floors, 2 mL: median", np.median, [t for t in trials if t.case.sides[1:]]),
        ],
    )


def print_flags(trials: list[Trial], thick: bool) -> None:
    def row(title: str, kept: list[Trial], form: Callable[[list[bool]], str]) -> list[str]:
        cells = ([t.right for t in kept if t.unseen == unseen] for unseen in (True, False))
        return [title, *map(form, cells)]

    def count(events: list[bool]) -> str:
        return f"{sum(events)} of {len(events)}"

    broken = [trial for trial in trials if trial.case.sides]
    print_table(
        [f"Right, on slices {'over' if thick else 'to'} 3 mm", "Test heads", "Training heads"],
        [
            row("Healthy, in any form", [t for t in trials if not t.case.sides], rate),
            row("Any of about 1 mL outwards", [t for t in broken if 0 < t.case.ml < 1.5], rate),
            *(
                row(name, [t for t in broken if t.case.name == name], count)
                for name in unique(t.case.name for t in broken)
            ),
        ],
    )
    wrong = [any(t.displaced(side) for side in {0, 1} - set(t.case.sides)) for t in broken]
    print(f"\nThe unbroken side was flagged in {count(wrong)}.")


def print_sizes(trials: list[Trial]) -> None:
    rows = []
    for name in unique(trial.case.name for trial in trials):
        found = [
            (trial.displaced(side)[0], trial.case.ml)
            for trial in trials
            for side in trial.case.sides
            if trial.case.name == name
        ]
        shares = [one["added_ml"] / ml for one, ml in found]
        areas = [one["area_cm2"] for one, _ in found]
        in_gap = f"{sum(bool(one['muscles_in_gap']) for one, _ in found)} of {len(found)}"
        rows.append([name, spread(shares, ".0%"), spread(areas, ".1f"), in_gap])
    print_table(["Flagged", "Share of the true volume", "Area, cm2", "A muscle in the gap"], rows)


def spread(values: list[float], form: str) -> str:
    return f"{np.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def unique(names: Iterator[str]) -> list[str]:
    return list(dict.fromkeys(names))
