"""One real CT, as it is and with simulated fractures, through the node: its orbits' figures."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from training.data.images import Series
from training.data.scans import Labelled
from training.evaluate import alterations as alter
from training.evaluate.runs import Outcome, Program
from training.evaluate.tables import Column, number, numbers
from training.networks.manifest import update_manifest

# Of the left orbit: the direction in which the wall gives way, and by how many mm.
FRACTURES = {
    "small floor fracture": ((-0.26, 0, -0.97), 6.0),
    "large floor fracture": ((-0.26, 0, -0.97), 13.0),
    "medial wall fracture": ((-1.0, 0, 0), 7.0),
}


def measure_orbits(scan: Labelled, program: Program, with_boundary: Path) -> Column:
    """The graph search takes the model in the folder `with_boundary`."""
    series, labels = alter.face_of(scan, "orbit", 15, 55), scan.label("orbit")
    broken, added_ml = {}, {}
    for name, (outward, depth) in FRACTURES.items():
        broken[name], added_ml[name] = alter.fractured(series, labels[1], np.array(outward), depth)
    outcomes = program.analyse([("as it is", series), *broken.items()])
    intact, searched = outcomes["as it is"], _with_graph_search(series, program, with_boundary)
    return {
        "Orbits, right and left": f"{scan.name}, {series.thickness:g} mm",
        "volume, mL": numbers(intact.volumes("orbit"), ".1f"),
        "Dice, region mask": numbers(intact.dice("orbit", labels, series), ".3f"),
        "Dice, graph search": numbers(searched.dice("orbit", labels, series), ".3f"),
    } | {
        name: f"{number(_left_ml(outcomes[name]) - _left_ml(intact))} of {ml:.2f}"
        for name, ml in added_ml.items()
    }


def _left_ml(outcome: Outcome) -> float:
    return outcome.result["orbits"]["left_ml"] or np.nan


def _with_graph_search(series: Series, program: Program, model: Path) -> Outcome:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(model, Path(scratch, "orbit")))
        update_manifest(copy, {"graph_search": True})
        searching = replace(program, models=program.models | {"orbit": copy})
        return searching.analyse([("as it is", series)])["as it is"]
