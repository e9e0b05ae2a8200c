"""Measures model folders through the real program, on the heads that they never saw, and prints
the tables of docs/accuracy.md."""

import argparse
import json
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from training import alterations, globe_trials
from training.globe_trials import GlobeTrials, scaled_name, scaling_error
from training.orbit_trials import FRACTURES, OrbitFigures, measure_orbits
from training.published import import_published
from training.recipes import RECIPES
from training.runs import Outcome, Runner
from training.scans import Labelled, list_labelled, read_series


@dataclass
class Measured:
    """One series' variants, by one set of models."""

    name: str
    thickness: float
    dice: list[float]
    outcomes: dict[str, Outcome]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "models", type=Path, help="a folder that holds a model folder for each role"
    )
    parser.add_argument("--program", type=Path, default=Path("build/bin/orbitd"))


def evaluate_globes(
    data: Path, models: Path, program: Path
) -> tuple[list[Measured], list[Measured]]:
    """The figures of the given models, and of the published globe network with their locator."""
    folders, unseen = _folders_and_unseen(data, models)
    with tempfile.TemporaryDirectory() as published:
        import_published(data / "published" / "MRes_UNET2D.h5", Path(published))
        sets = [folders, folders | {"globe": Path(published)}]
        pairs = [measure(scan, program, sets) for scan in unseen]
    return [ours for ours, _ in pairs], [theirs for _, theirs in pairs]


def evaluate_orbits(data: Path, models: Path, program: Path) -> list[OrbitFigures]:
    folders, unseen = _folders_and_unseen(data, models)
    return [measure_orbits(scan, program, folders) for scan in unseen]


def _folders_and_unseen(data: Path, models: Path) -> tuple[dict[str, Path], list[Labelled]]:
    folders = {manifest.parent.name: manifest.parent for manifest in models.glob("*/manifest.json")}
    if missing := RECIPES.keys() - folders.keys():
        raise SystemExit(f"{models} lacks a model folder for: {', '.join(sorted(missing))}")
    seen = {head for folder in folders.values() for head in _heads_seen(folder)}
    unseen = [s for s in list_labelled(data) if s.head not in seen and s.modality == "CT"]
    if not unseen:
        raise SystemExit(f"{models}: these models were trained on every head of {data}")
    return folders, unseen


def measure(scan: Labelled, program: Path, model_sets: list[dict[str, Path]]) -> list[Measured]:
    """Each set gives, by role, the folders that replace shipped models."""
    trials, measured = _trials(scan), []
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner(program, Path(scratch))
        for name, series in trials.variants():
            runner.add(name, series)
        for models in model_sets:
            outcomes = runner.run(models)
            dice = outcomes["as it is"].dice("globe", trials.globes, trials.series)
            measured.append(Measured(scan.name, trials.series.thickness, dice, outcomes))
    return measured


def _heads_seen(folder: Path) -> list[str]:
    return json.loads((folder / "manifest.json").read_text()).get("training", {}).get("heads", [])


def _trials(scan: Labelled) -> GlobeTrials:
    """Cut down to the face, since every variant is written out and analysed in full."""
    globes = scan.label("globe")
    face = np.mean([globe.centroid() for globe in globes], axis=0) + np.array([0, 25, 0])
    return GlobeTrials(alterations.around(read_series(scan.folder / "dicom"), face, 42, 80), globes)


def print_globe_tables(ours: list[Measured], theirs: list[Measured]) -> None:
    """In each cell our figure comes first, and the published network's follows in brackets."""

    def table(title: str, rows: Iterable[tuple[str, Callable[[Measured], str]]]) -> None:
        print(f"\n| {title} | " + " | ".join(f"{m.name}, {m.thickness:g} mm" for m in ours) + " |")
        print("|---" * (len(ours) + 1) + "|")
        for name, cell in rows:
            cells = [f"{cell(a)} ({cell(b)})" for a, b in zip(ours, theirs, strict=True)]
            print(f"| {name} | " + " | ".join(cells) + " |")

    def verdicts(names: Iterable[str]) -> list[tuple[str, Callable[[Measured], str]]]:
        return [(name, _verdict(name)) for name in names]

    table(
        "Dice",
        [
            ("right", lambda m: _number(m.dice[0], ".3f")),
            ("left", lambda m: _number(m.dice[1], ".3f")),
        ],
    )
    table("IGVD, mL", verdicts([*globe_trials.INTACT, "mirrored", *globe_trials.MOVES]))
    scaled = [
        (name := scaled_name(share, drag), _scaling(name, share, "as it is"))
        for drag in (True, False)
        for share in globe_trials.SHARES
    ]
    table(
        "Error of IGVD, mL", [*scaled, ("85%, then 5 mm", _scaling("85%, then 5 mm", 0.85, "5 mm"))]
    )
    table("IGVD, mL", verdicts([*globe_trials.MUST_FLAG, *globe_trials.MUST_REFUSE]))


def print_orbit_table(figures: list[OrbitFigures]) -> None:
    def sides(values: Iterable[float | None], form: str) -> str:
        return ", ".join(_number(value, form) for value in values)

    rows = {
        "Orbits, right and left": [f"{f.name}, {f.thickness:g} mm" for f in figures],
        "---": ["---"] * len(figures),
        "volume, mL": [sides(f.volumes, ".1f") for f in figures],
        "Dice, region mask": [sides(f.dice, ".3f") for f in figures],
        "Dice, graph search": [sides(f.graph_search_dice, ".3f") for f in figures],
    }
    for name in FRACTURES:
        rows[name] = [
            f"{_number(f.fractures[name][1])} of {f.fractures[name][0]:.2f}" for f in figures
        ]
    print()
    for name, cells in rows.items():
        print(f"| {name} | " + " | ".join(cells) + " |")


def _number(value: float | None, form: str = "+.2f") -> str:
    return "none" if value is None or np.isnan(value) else format(value, form)


def _mark(outcome: Outcome) -> str:
    return " F" if outcome.result["globes"]["flagged"] else ""


def _verdict(name: str) -> Callable[[Measured], str]:
    def cell(measured: Measured) -> str:
        outcome = measured.outcomes.get(name)
        return _number(outcome.result["globes"]["igvd_ml"]) + _mark(outcome) if outcome else "n/a"

    return cell


def _scaling(name: str, share: float, intact: str) -> Callable[[Measured], str]:
    def cell(measured: Measured) -> str:
        scaled = measured.outcomes[name]
        truth, error = scaling_error(measured.outcomes[intact], scaled, share)
        return f"{_number(error)} of {_number(truth, '+.1f')}{_mark(scaled)}"

    return cell
