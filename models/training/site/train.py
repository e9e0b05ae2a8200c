"""The command that trains or fine-tunes one role."""

import math
import secrets
import shutil
from argparse import Namespace
from pathlib import Path

import torch

from training.data.digests import digest
from training.data.prepare import from_phantom
from training.networks.manifest import (
    SHIPPED,
    Manifest,
    checksum,
    read_manifest,
    update_manifest,
)
from training.site import SiteError, starts
from training.site.cases import Case, check_enough, read_cases
from training.site.diagnoses import BENIGN, MALIGNANT
from training.site.node import Node
from training.site.patients import is_held_out, patient_mark
from training.site.prepare import prepare
from training.site.roles import ROLES
from training.train.export import write_checkpoint
from training.train.fit import Schedule, fit, load_checkpoint
from training.train.provenance import command_line
from training.train.recipes import Recipe

RATE, FINE_TUNING_RATE = 4e-3, 3e-4
RECORDED = "start", "from_scratch", "width", "diagnoses", "label", "hold_out", "seed"


def train(options: Namespace, node: Node) -> None:
    role = options.role
    if options.width and not (role == "classifier" and options.from_scratch):
        raise SiteError("--width is for a classifier that is trained --from-scratch")
    if role == "classifier" and not options.diagnoses:
        raise SiteError("a classifier needs --diagnoses")
    start = None if options.from_scratch else options.start or SHIPPED / role
    recipe = starts.from_folder(role, start) if start else starts.from_scratch(role, options.width)
    parent = read_manifest(start) if start else {}

    work = options.work / role
    prepared = prepare(_training_cases(options), role, recipe.input.spacing_mm, node, work)
    cases, sources = [case for case, _ in prepared], [source for _, source in prepared]
    check_enough(role, cases, "train")
    if "CT" in recipe.modalities and all(source.modality == "MR" for source in sources):
        sources.append(from_phantom(0))  # the model reads CT too, and needs some to look at

    steps = options.steps or (max(recipe.steps // 4, 400) if start else recipe.steps)
    rate = options.rate or (FINE_TUNING_RATE if start else RATE)
    given = {name: vars(options)[name] for name in RECORDED} | {"steps": steps, "rate": rate}
    command = command_line(f"orbitd-site train {role} DATA", given)
    schedule = Schedule(steps, math.inf, rate, options.seed, command)
    run = digest(schedule, options.width, parent and checksum(parent))
    checkpoint = work / run[:12] / f"{role}.pt"
    if options.threads:
        torch.set_num_threads(options.threads)
    fit(recipe, sources, schedule, checkpoint, None)

    staged = checkpoint.with_name("model")
    _export(role, recipe, checkpoint, staged, parent, cases)
    _install(staged, node.models.root / role, work)


def _training_cases(options: Namespace) -> list[Case]:
    cases = read_cases(options.data, ROLES[options.role], options.diagnoses, options.label)
    if options.role == "classifier":
        for case in cases:
            if case.diagnosis is None:
                print(f"left out: {case.scan}: it has no diagnosis")
        cases = [case for case in cases if case.kind in (BENIGN, MALIGNANT)]
    patients = {case.scan.patient for case in cases}
    kept = {patient for patient in patients if is_held_out(patient, options.hold_out)}
    print(f"{len(patients - kept)} patients to train on, and {len(kept)} held out for evaluation")
    return [case for case in cases if case.scan.patient not in kept]


def _export(
    role: str, recipe: Recipe, checkpoint: Path, folder: Path, parent: Manifest, cases: list[Case]
) -> None:
    state = load_checkpoint(checkpoint)
    if not all(weights.isfinite().all() for weights in state["network"].values()):
        raise SiteError("training has diverged: give a lower --rate")
    lineage = _lineage(parent, cases)
    labels = "masks and tissue diagnoses" if role == "classifier" else "masks"
    trained_on = f"Clinical data: the {labels} of {lineage['patients']} patients"
    trained_on += "." if role == "classifier" else ", with simulated changes."
    fields = {
        "name": f"site-{role}",
        "trained_on": f"{trained_on} {lineage['before']}".strip(),
        "evaluated_on": "No evaluation since it was last trained.",
    }
    fields |= {key: parent[key] for key in ("training", "graph_search") if key in parent}
    write_checkpoint(folder, recipe, state, fields)
    sha256 = checksum(read_manifest(folder))
    update_manifest(folder, {"site_training": lineage | {"sha256": sha256}})


def _lineage(parent: Manifest, cases: list[Case]) -> Manifest:
    """Every patient and series that these weights, or those that they began as, have seen."""
    earlier = parent.get("site_training") or {
        "salt": secrets.token_hex(16),
        "patient_marks": [],
        "series_marks": [],
        "before": f"Before that: {parent['trained_on']}" if parent else "",
    }
    marks = {patient_mark(case.scan.patient, earlier["salt"]) for case in cases}
    patients = sorted(marks.union(earlier["patient_marks"]))
    series = sorted({case.scan.mark for case in cases}.union(earlier["series_marks"]))
    return earlier | {"patients": len(patients), "patient_marks": patients, "series_marks": series}


def _install(staged: Path, folder: Path, work: Path) -> None:
    """The same weights keep their records, and a model that is replaced is kept."""
    if folder.exists():
        earlier = checksum(read_manifest(folder))
        if earlier == checksum(read_manifest(staged)):
            print(f"{folder} already holds this model")
            return
        kept = work / f"replaced-{earlier[:12]}"
        shutil.copytree(folder, kept, dirs_exist_ok=True)
        shutil.rmtree(folder)
        print(f"the model that was in {folder} is now in {kept}")
    shutil.copytree(staged, folder)
    print(f"wrote {folder}")
