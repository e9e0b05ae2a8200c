"""The command that measures a model through the real program, and writes its record."""

import datetime
from argparse import Namespace

from training.data import LeftOut
from training.networks.manifest import read_manifest
from training.site import report
from training.site.cases import Case, check_enough, read_cases
from training.site.figures import (
    Figures,
    detection_figures,
    diagnosis_figures,
    outline_figures,
    pattern_figures,
)
from training.site.folders import Models
from training.site.node import Node
from training.site.patients import is_held_out
from training.site.roles import ROLES
from training.site.trials import Trial, compare


def evaluate(options: Namespace, node: Node) -> None:
    role, structure = options.role, ROLES[options.role].structure
    cases = _unseen_cases(options, node.models)
    # A classifier's figures are those of the segmenter and itself together.
    measured = ["mass", role] if role == "classifier" else [role]
    checksums = {name: node.models.checksum(name) for name in measured}
    trials, left_out = _try_patients(cases, node, structure)
    check_enough(role, [trial.case for trial in trials], "evaluate")

    outlines = outline_figures(trials) | {"left_out": len(left_out)}
    detection = detection_figures(trials) if structure == "mass" else {}
    diagnosis = diagnosis_figures(trials) if role == "classifier" else {}
    record = outlines | ({"detection": detection} if detection else {})
    _record(node.models, measured[0], checksums, record, _outline_text(structure, record))
    if diagnosis:
        record = {"diagnosis": diagnosis | {"segmenter_sha256": checksums["mass"]}}
        _record(node.models, role, checksums, record, _diagnosis_text(diagnosis))

    patterns = pattern_figures(trials) if structure == "mass" else {}
    lines = [*report.summary(outlines | detection | diagnosis | patterns), *left_out]
    if diagnosis:
        lines += [f"No diagnosis: {trial.case.scan}" for trial in trials if not trial.case.kind]
    lines += node.verdicts_on_records(measured, min(trials, key=lambda trial: trial.note).case.scan)
    folder = options.work / role / "evaluation"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "report.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    report.write_patients(folder / "patients.csv", trials)
    report.plot_agreement(folder / "bland-altman.png", trials, structure)
    if diagnosis:
        report.plot_roc(folder / "roc.png", trials, diagnosis)
    print(*lines, f"The report and its plots are in {folder}", sep="\n")


def _unseen_cases(options: Namespace, models: Models) -> list[Case]:
    cases = read_cases(options.data, ROLES[options.role], options.diagnoses, options.label)
    cases = [case for case in cases if is_held_out(case.scan.patient, options.held_out)]
    models.refuse_seen(options.role, [case.scan for case in cases])
    check_enough(options.role, cases, "evaluate")
    return cases


def _try_patients(cases: list[Case], node: Node, structure: str) -> tuple[list[Trial], list[str]]:
    """One trial for each patient, of the series with the finest slices, and a line for each
    patient who has none."""
    cases = sorted(cases, key=lambda case: (case.scan.patient, case.scan.coarseness_mm))
    trials: dict[str, Trial] = {}
    reasons = {}
    for n, answer in enumerate(node.analyse([case.scan for case in cases])):
        case = cases[n]
        try:
            if case.scan.patient not in trials:
                trials[case.scan.patient] = compare(case, answer, structure)
        except LeftOut as reason:
            reasons[case.scan.patient] = f"Left out: {case.scan}: {reason}"
    return list(trials.values()), [reasons[p] for p in reasons if p not in trials]


def _record(
    models: Models, role: str, checksums: dict[str, str], figures: Figures, text: str
) -> None:
    """The record is of one label. Those of the model's other labels are kept beside it."""
    label = "score" if role == "classifier" else ROLES[role].structure
    manifest = read_manifest(models.folder(role))
    others = manifest.get("evaluations", {})
    if earlier := manifest.get("evaluation"):
        others[earlier.get("label", label)] = earlier
    others = {
        k: old for k, old in others.items() if k != label and old["sha256"] == checksums[role]
    }
    record = {"sha256": checksums[role], "date": datetime.date.today().isoformat()}
    record |= {"label": label, "text": text} | figures
    texts = " ".join(one["text"] for one in (*others.values(), record))
    models.record(role, {"evaluated_on": texts, "evaluation": record, "evaluations": others})


def _outline_text(structure: str, figures: Figures) -> str:
    text = f"Clinical data: the {structure} masks of {figures['patients']} patients. "
    text += f"Mean Dice {figures['dice'].value:.2f}"
    if detection := figures.get("detection"):
        text += f"; found in {detection['found'].value:.0%}"
        text += f"; a false mass in {detection['false_alarms'].value:.0%}"
    return text + "."


def _diagnosis_text(figures: Figures) -> str:
    return (
        f"Clinical data: the tissue diagnoses of {figures['benign_patients']} patients with a "
        f"benign mass and {figures['malignant_patients']} with a malignant one. "
        f"AUC {figures['auc']:.2f}."
    )
