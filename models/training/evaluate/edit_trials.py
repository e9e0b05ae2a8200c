"""One real CT with each edit, through the node: what changed that should not have."""

from collections.abc import Iterator

import numpy as np

from training.data.images import Series
from training.data.scans import Labelled
from training.evaluate import alterations as alter
from training.evaluate import edits
from training.evaluate.runs import Outcome, Program
from training.evaluate.tables import Column, number

FLOOR, MEDIAL_WALL, BLOW_OUT_ML = (-0.25, 0.0, -1.0), (-1.0, 0.0, -0.1), 2.0
OF_THE_ORBIT = ("lids", "proptosis", "blow-out")


def edited(scan: Labelled) -> Iterator[tuple[str, Series]]:
    series = alter.face_of(scan, "orbit", 5, 55)
    sides = zip(scan.label("globe"), scan.label("orbit"), strict=True)
    eyes = [edits.Eye(series, globe, orbit) for globe, orbit in sides]
    left = eyes[1]
    yield "as it is", series
    yield "lids swollen", edits.swollen_lids(left)
    for mm in (4, 8):
        yield f"proptosis of {mm} mm", edits.proptosis(left, mm)
    yield "blow-out of the floor", edits.blow_out(left, FLOOR, BLOW_OUT_ML, False)
    yield "blow-out of the floor, with blood", edits.blow_out(left, FLOOR, BLOW_OUT_ML, True)
    yield "blow-out of the medial wall", edits.blow_out(left, MEDIAL_WALL, BLOW_OUT_ML, False)
    yield "blood", edits.filled(left, 65)
    yield "silicone oil", edits.filled(left, 120)
    yield "sponge buckle", edits.buckled(left)
    yield "shields", edits.shielded(eyes, 150)
    yield "strong shields", edits.shielded(eyes, 600)
    for hu in (130, 400, -60):
        yield f"implant of {hu} HU", edits.implanted(left, hu)


def measure_edits(scan: Labelled, program: Program) -> Column:
    outcomes, title = program.analyse(edited(scan)), f"{scan.name}, {scan.series().thickness:g} mm"
    intact, column = outcomes["as it is"], {"Change in mL, and flags": title}
    for name, outcome in list(outcomes.items())[1:]:
        parts = ("orbit", "globe") if name.startswith(OF_THE_ORBIT) else ("globe",)
        changes = [number(left_ml(outcome, part) - left_ml(intact, part)) for part in parts]
        flags = sorted({flag["code"] for flag in outcome.result["flags"]})
        column[f"{name}: {', '.join(parts)}"] = " ".join([", ".join(changes), *flags])
    return column


def left_ml(outcome: Outcome, structure: str) -> float:
    return outcome.volumes(structure)[1] or np.nan
