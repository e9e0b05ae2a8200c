"""Measures model folders through the real program, on the heads that they never saw, and prints
the tables of docs/accuracy.md."""

import argparse
import tempfile
from pathlib import Path

from training.data.scans import Labelled, list_labelled
from training.evaluate.change_trials import evaluate_changes
from training.evaluate.check_trials import measure_checks, print_check_tables
from training.evaluate.edit_trials import measure_edits
from training.evaluate.globe_trials import measure_globes, print_globe_tables
from training.evaluate.mass_tables import print_mass_tables
from training.evaluate.mass_trials import measure_masses
from training.evaluate.motion_trials import measure_motion, print_motion_tables
from training.evaluate.mr_trials import measure_mr
from training.evaluate.orbit_trials import measure_orbits
from training.evaluate.part_trials import measure_parts, print_part_tables
from training.evaluate.repeat_trials import measure_forms, measure_routine_mr, measure_thickening
from training.evaluate.runs import Program
from training.evaluate.score_blend import write_blend
from training.evaluate.sign_trials import evaluate_signs
from training.evaluate.tables import print_columns
from training.evaluate.wall_trials import measure_walls, print_wall_tables
from training.networks.manifest import SHIPPED, read_manifest
from training.networks.published import import_published
from training.train.recipes import RECIPES

PARTS = (
    "globes",
    "orbits",
    "mri",
    "parts",
    "edits",
    "walls",
    "forms",
    "slices",
    "masses",
    "motion",
    "checks",
    "change",
    "signs",
)
SPARES = ("globe-mr", "mass")  # by default the network of the whole orbit does their work
THIN_MM = 1.35


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "models", type=Path, help="a folder that holds a model folder for each role"
    )
    parser.add_argument("--program", type=Path, default=Path("build/bin/orbitd"))
    parser.add_argument("--only", choices=PARTS, help="default: all of them")
    masses = parser.add_argument_group("for masses")
    masses.add_argument(
        "--scans",
        type=Path,
        default=Path("build/training/mass-scans"),
        help="keeps the scans with planted masses; empty it after a change to the generator",
    )
    masses.add_argument(
        "--training-heads", action="store_true", help="in place of the test heads, to set limits"
    )
    masses.add_argument(
        "--fit-score",
        action="store_true",
        help="with --training-heads: write the descriptors' weights into the classifier's manifest",
    )


def evaluate(options: argparse.Namespace) -> None:
    if options.fit_score and not options.training_heads:
        raise SystemExit("--fit-score needs --training-heads: nothing is fitted to the test heads")
    data, folders = options.data, model_folders(options.models)
    named = {r: f for r, f in folders.items() if r not in SPARES and f.resolve() != SHIPPED / r}
    on_ct = Program(options.program, named)
    # An `orbit` that the config names would take over MRI too.
    program = Program(options.program, {r: f for r, f in named.items() if r != "orbit"})
    parts = [options.only] if options.only else PARTS
    scans = list_labelled(data)
    whole = [scan for scan in scans if scan.modality == "CT" and scan.orbit_label != "cut"]
    if "change" in parts:
        evaluate_changes(scans, program)
    # These two test rules rather than weights, so they take every head.
    if "motion" in parts:
        print_motion_tables([trial for scan in whole for trial in measure_motion(scan, on_ct)])
    if "checks" in parts:
        print_check_tables([measure_checks(scan, program) for scan in scans])
    if "signs" in parts:  # with the program's own models, which its limits go with
        evaluate_signs(scans, Program(options.program, {}))
    if options.only in ("change", "motion", "checks", "signs"):
        return
    cts, mrs = unseen(data, folders, "CT"), unseen(data, folders, "MR")
    if "slices" in parts:  # limits come from these, so they are of the training heads
        for modality, tested in (("CT", cts), ("MR", mrs)):
            seen = [s for s in scans if s.modality == modality and s not in tested]
            thin = [s for s in seen if s.orbit_label != "cut" and s.series().thickness <= THIN_MM]
            if thin:
                print_columns(measure_thickening(thin, program))
    if "parts" in parts:
        print_part_tables([measure_parts(scan, program) for scan in cts + mrs])
    if "edits" in parts:
        print_columns([measure_edits(scan, on_ct) for scan in cts])
    if "walls" in parts:
        print_wall_tables([trial for scan in whole for trial in measure_walls(scan, on_ct)])
    if "forms" in parts:
        print_columns([measure_forms(s, on_ct) for s in cts if s.series().thickness <= 3])
    if "globes" in parts:
        with tempfile.TemporaryDirectory() as published:
            import_published(data / "published" / "MRes_UNET2D.h5", Path(published))
            other = Program(options.program, named | {"globe": Path(published)})
            print_globe_tables(*([measure_globes(s, p) for s in cts] for p in (on_ct, other)))
    if "orbits" in parts:
        print_columns([measure_orbits(scan, on_ct, folders["orbit"]) for scan in cts])
    if "mri" in parts:
        print_columns([measure_mr(scan, program) for scan in mrs])
        print_columns(measure_routine_mr(data / "mr-routine", program))
    if "masses" in parts:
        seen = [scan for scan in scans if scan not in cts + mrs and scan.orbit_label != "cut"]
        chosen = seen if options.training_heads else cts + mrs
        trials = measure_masses(chosen, program, options.scans, options.training_heads)
        print_mass_tables(trials)
        if options.fit_score:
            write_blend(folders["classifier"], trials)


def model_folders(models: Path) -> dict[str, Path]:
    folders = {manifest.parent.name: manifest.parent for manifest in models.glob("*/manifest.json")}
    if missing := RECIPES.keys() - folders.keys():
        raise SystemExit(f"{models} lacks a model folder for: {', '.join(sorted(missing))}")
    return folders


def unseen(data: Path, folders: dict[str, Path], modality: str) -> list[Labelled]:
    """By the network of the whole orbit. It warns of any other model that has seen them."""
    seen = {
        role: read_manifest(f).get("training", {}).get("heads", []) for role, f in folders.items()
    }
    scans = [
        s for s in list_labelled(data) if s.head not in seen["anatomy"] and s.modality == modality
    ]
    for role in [role for role in seen if any(scan.head in seen[role] for scan in scans)]:
        print(f"Not blind: the {role} model was trained on these {modality} heads.")
    if not scans:
        raise SystemExit(f"these models were trained on every {modality} head of {data}")
    return scans
