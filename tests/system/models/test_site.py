"""A simulated site trains, evaluates and configures its own models."""

import contextlib
import csv
import io
import json
import re
import shutil
import threading
from types import SimpleNamespace

import pydicom
import pytest
import torch

import dicom_checks
import site_support
import small_models
from node_support import PATIENCE_SECONDS, SR
from site_support import Patient, ball, grid, patient_ids, write_nifti, write_seg
from training.data.sources import load_source, sources_digest
from training.networks.manifest import SHIPPED, read_manifest, update_manifest
from training.networks.unets import channels_last
from training.simulate.bank import Bank
from training.simulate.draw import Draw
from training.site import commands, prepare, starts
from training.site.cases import read_cases
from training.site.folders import Models
from training.site.node import Node
from training.site.roles import ROLES
from training.site.samples import sample_masses
from training.train import fit, provenance
from training.train.recipes import RECIPES, Batching

DIAGNOSES = {"benign": "Cavernous hæmangioma", "malignant": " LYMPHOMA ", "none": "No mass"}
# Finer than the scans, upside down and turned.
OWN_GRID = grid((45, -80, 20), [(-0.8, 0.1, 0), (0.1, 0.8, 0), (0, 0, -1)], (40, 70, 120))


def enrol(folder, patient, form):
    files = patient.write_scan(folder / f"PAT{patient.id}" / "ST0" / "SE2")
    if patient.kind == "none":
        return
    mask = patient.mass(OWN_GRID)
    if form == "nifti":
        write_nifti(folder / "masks" / f"case{int(patient.id)}_tumour.nii.gz", mask)
    else:
        write_seg(folder / "segs" / files[0].parents[2].name, files[0], {form: mask})


@pytest.fixture(scope="module")
def site(orbitd, tmp_path_factory):
    """Four patients to train on; twenty of each class and one without a mass to evaluate on. One
    lymphoma is drawn but cannot be seen."""
    root = tmp_path_factory.mktemp("site")
    seen = list(map(Patient, patient_ids(False), ["benign", "malignant"] * 2))
    unseen = list(map(Patient, patient_ids(True), ["benign", "malignant"] * 20 + ["none"]))
    unseen[1].visible = False
    for n, patient in enumerate(seen + unseen):
        enrol(root / "data", patient, ("tumor", "Segment_1", "nifti")[n % 3])
    rows = [f"{int(p.id)};{DIAGNOSES[p.kind]};\r\n" for p in seen + unseen]
    (root / "diagnoses.csv").write_text("Patient ID;Diagnosis;\r\n" + "".join(rows), "cp1252")
    small_models.write_small_models(root / "small")

    def command(*words, models="trained"):
        with contextlib.chdir(root), contextlib.redirect_stdout(io.StringIO()) as output:
            options = "--models", models, "--program", orbitd, "--threads", 1
            commands.main([str(word) for word in (*words, *options)])
        return output.getvalue()

    def some(name, patients):
        for patient in patients:
            enrol(root / name, patient, "tumor")
        return name

    with pytest.MonkeyPatch.context() as patch:  # fewer samples are simulated for each step
        patch.setitem(RECIPES["classifier"].batching, "cpu", Batching(16, 4, 4, 16))
        patch.setitem(RECIPES["globe"].batching, "cpu", Batching(1, 1, 1, 19))
        yield SimpleNamespace(root=root, seen=seen, unseen=unseen, command=command, some=some)


TRAIN = "train", "classifier", "data", "--diagnoses", "diagnoses.csv", "--start", "small/classifier"
TRAIN += "--steps", 128, "--rate", 0.006


@pytest.fixture(scope="module")
def trained(site):
    shutil.copytree(site.root / "small", site.root / "trained")
    return site.command(*TRAIN)


@pytest.fixture(scope="module")
def evaluated(site, trained):
    shutil.copytree(site.root / "trained", site.root / "evaluated")
    words = "evaluate", "classifier", "data", "--diagnoses", "diagnoses.csv", "--held-out"
    return site.command(*words, models="evaluated")


def reports(node, pacs, models, patients):
    """The SR that the node sends for each patient, with the site's models in its config."""
    node.settings["analysis"] = {"models": {f.name: str(f) for f in models.iterdir()}, "threads": 1}
    node.settings["sources"][0]["analyses"] = ["globes", "orbits", "masses"]
    node.start(quiet_seconds=3600)
    for patient in patients:
        node.send([pydicom.dcmread(path) for path in patient.write_scan(node.folder / patient.id)])
    node.end_quiet_period()
    node.settle()
    return sorted(pacs.of_class(SR), key=lambda report: report.PatientID)


def classes(report):
    names = {"30807003": "benign", "21594007": "malignant", "280416009": "indeterminate"}
    coded = [i for i in dicom_checks.content_items(report) if i.ValueType == "CODE"]
    return [names[c] for i in coded if (c := i.ConceptCodeSequence[0].CodeValue) in names]


def text_of(report):
    return " ".join(element.value for element in report.iterall() if element.keyword == "TextValue")


NEW_PATIENTS = Patient("900001", "benign"), Patient("900002", "malignant")


def test_after_an_evaluation_the_class_arrives_in_the_sr(site, evaluated, real_node, pacs):
    assert "The classifier model: orbitd accepts its records." in evaluated
    benign, malignant = reports(real_node, pacs, site.root / "evaluated", NEW_PATIENTS)
    assert (classes(benign), classes(malignant)) == (["benign"], ["malignant"])
    for words in ("cavernous h", "lymphoma", "sensitivity 95.0%", "tissue diagnoses of 4 patients"):
        assert words in text_of(malignant)
    assert "mass-like" not in text_of(malignant) and "simulations" not in text_of(malignant)


def test_the_manifest_says_how_the_model_was_made_and_names_no_file(site, trained):
    made = read_manifest(site.root / "trained" / "classifier")["provenance"]
    assert made["command"] == (
        "orbitd-site train classifier DATA --start START --diagnoses DIAGNOSES --hold-out 0.3 "
        "--seed 0 --steps 128 --rate 0.006"
    )
    assert (made["seed"], made["commit"]) == (0, provenance.commit())


def test_without_an_evaluation_it_does_not(site, trained, real_node, pacs):
    (report,) = reports(real_node, pacs, site.root / "trained", NEW_PATIENTS[1:])
    assert classes(report) == ["indeterminate"] and "mass-like" in text_of(report)


def test_a_missed_mass_counts_against_every_figure(site, evaluated):
    record = read_manifest(site.root / "evaluated" / "classifier")["evaluation"]["diagnosis"]
    assert (record["malignant_patients"], record["unscored"]) == (20, 1)
    assert record["auc"]["value"] == pytest.approx(0.95)
    detection = read_manifest(site.root / "evaluated" / "mass")["evaluation"]["detection"]
    assert (detection["found"]["value"], detection["patients_without"]) == (39 / 40, 1)

    folder = site.root / "site-work" / "classifier" / "evaluation"
    with open(folder / "patients.csv", encoding="utf-8-sig") as table:
        rows = {row["patient_id"]: row for row in csv.DictReader(table)}
    assert rows.keys() == {patient.id for patient in site.unseen}
    for patient in site.unseen[:-1]:
        row = rows[patient.id]
        assert float(row["drawn_ml"]) == pytest.approx(4.189e-3 * patient.radius**3, rel=0.03)
        assert float(row["dice"]) > 0.7 if patient.visible else row["dice"] == "0.000"
    assert (folder / "roc.png").exists() and (folder / "bland-altman.png").exists()


def test_the_evaluation_tells_how_the_pattern_did(site, evaluated):
    with open(
        site.root / "site-work/classifier/evaluation/patients.csv", encoding="utf-8-sig"
    ) as f:
        rows = list(csv.DictReader(f))
    for kind in ("benign", "malignant"):
        patterns = [row["pattern"] for row in rows if row["class"] == kind]
        counts = re.search(rf"Patterns of the {kind} patients +(.*)", evaluated)[1].split(", ")
        names = "malignant", "mixed", "benign", ""
        assert [int(count.split()[0]) for count in counts] == list(map(patterns.count, names))
        assert patterns.count("") == (kind == "malignant"), "only the mass that was missed has none"
        right = patterns.count("benign") if kind == "benign" else 19 - patterns.count("benign")
        assert re.search(rf"… a {kind}.* one +{right / 20:.0%} ", evaluated)


def test_too_few_patients_unlock_nothing_and_the_site_is_told(site, trained):
    shutil.copytree(site.root / "trained", site.root / "few")
    words = "evaluate", "classifier", site.some("two", site.unseen[2:4]), "--work", "work-few"
    said = site.command(*words, "--diagnoses", "diagnoses.csv", models="few")
    assert "may not write a class: it was evaluated on fewer than 20 patients" in said


def test_a_patient_in_both_splits_is_refused(site, trained):
    before = read_manifest(site.root / "trained" / "classifier")
    folder = site.some("both", [site.seen[0], site.unseen[1]])
    with pytest.raises(SystemExit, match=f"trained on these patients.*: {site.seen[0].id}\\."):
        site.command("evaluate", "classifier", folder, "--diagnoses", "diagnoses.csv")
    assert read_manifest(site.root / "trained" / "classifier") == before
    assert not any(patient.id in json.dumps(before) for patient in site.seen)


def test_it_is_refused_under_another_id_and_after_more_fine_tuning(site, evaluated):
    shutil.copytree(site.root / "evaluated", site.root / "chain")
    words = "classifier", site.some("later", site.unseen[2:4]), "--diagnoses", "diagnoses.csv"
    more = "--start", "chain/classifier", "--steps", 1, "--hold-out", 0, "--work", "work-chain"
    site.command("train", *words, *more, models="chain")
    manifest = read_manifest(site.root / "chain" / "classifier")
    assert "of 6 patients" in manifest["trained_on"] and "evaluation" not in manifest

    original = site.root / "data" / f"PAT{site.seen[1].id}"
    files = sorted(shutil.copytree(original, site.root / "copy").glob("*/*/*"))
    for path in files:
        image = pydicom.dcmread(path)
        image.PatientID = "ANONYMOUS"
        image.save_as(path)
    write_seg(site.root / "copy" / "seg", files[0], {"mass": site.seen[1].mass()})
    site.some("copy", site.seen[2:3])
    with pytest.raises(SystemExit, match=f"{site.seen[2].id}, ANONYMOUS"):
        site.command("evaluate", "classifier", "copy", models="chain")


def test_training_resumes(site, trained, monkeypatch):
    def stop_after_saving(state, path, save=fit._save):
        save(state, path)
        raise KeyboardInterrupt

    shutil.copytree(site.root / "small", site.root / "resumed")
    words = *TRAIN, "--steps", 2
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="resumes"):
        patch.setattr(fit, "CHECKPOINT_SECONDS", -1)
        patch.setattr(fit, "_save", stop_after_saving)
        site.command(*words, models="resumed")
    said = site.command(*words, models="resumed")
    assert "from step 1" in said and "100%, step 2" in said and "preparing" not in said


def test_series_are_prepared_side_by_side_to_the_same_sources(site, orbitd, monkeypatch):
    cases = read_cases(site.root / site.some("pair", site.seen[:2]), ROLES["mass"], None, [])

    def prepared(threads):
        node = Node(orbitd, Models(site.root / "small"), threads)
        pairs = prepare.prepare(cases, "mass", 1.25, node, site.root / f"threads-{threads}")
        return [(case.scan.uid, sources_digest([source])) for case, source in pairs]

    def source_in_company(*arguments):
        both.wait()
        return source(*arguments)

    in_turn, source = prepared(1), prepare._source
    both = threading.Barrier(2, timeout=PATIENCE_SECONDS)
    monkeypatch.setattr(prepare, "_source", source_in_company)
    assert prepared(2) == in_turn and len(in_turn) == 2


@pytest.mark.long
def test_a_corrected_header_a_new_outliner_and_a_withdrawn_patient_count(site, monkeypatch):
    # Eight samples take in each patient, in whatever order their random UIDs put them.
    monkeypatch.setitem(RECIPES["classifier"].batching, "cpu", Batching(8, 1, 1, 8))
    shutil.copytree(site.root / "small", site.root / "mended")
    folder = site.root / site.some("mending", site.seen[:3])
    digests = set()

    def train():
        words = *TRAIN[:2], folder, *TRAIN[3:], "--steps", 1, "--work", "work-mended"
        said = site.command(*words, models="mended")
        manifest = read_manifest(site.root / "mended/classifier")
        digests.add(manifest["provenance"]["data"])
        return said.count("preparing"), manifest["version"]

    def rescale():
        for path in folder.glob(f"PAT{site.seen[0].id}/*/*/*"):
            image = pydicom.dcmread(path)
            image.RescaleIntercept += 10
            image.save_as(path)

    def outline_larger_orbits():
        spec = small_models.coarse_input("orbit", 32, 2.0)
        network = small_models.Threshold(spec, (5, 16, 0), (16, 25, 16), -400, 2)
        small_models.write_small_model(site.root / "mended" / "orbit", "orbit", network, spec)

    withdraw = (folder / "segs" / f"PAT{site.seen[2].id}").unlink
    _, version = train()
    for change, prepared in ((rescale, 1), (withdraw, 0), (outline_larger_orbits, 2)):
        change()
        before, (count, version) = version, train()
        assert count == prepared and version != before
    assert len(list(site.root.glob("work-mended/classifier/*.bz2"))) == 2
    assert len(digests) == 3  # a new outliner is no new data


def test_a_real_mass_is_never_shown_as_background(site, trained):
    sources = map(load_source, (site.root / "site-work" / "classifier").glob("*.bz2"))
    source = next(source for source in sources if source.diagnosis == "benign")
    spec, draw = small_models.coarse_input("mass", 24, 2.5), Draw(1, (24,) * 3, 2.5, "cpu")
    bank, drawn_ml = Bank([source], "CT", "cpu", 0), (source.distance[2] < 0).sum() / 1000
    torch.manual_seed(0)
    for _ in range(20):
        inputs, truth = sample_masses(bank, draw, spec)
        assert 0.25 < truth.sum() * 2.5**3 / 1000 / drawn_ml < 2
        seen = (truth[0, 0] > 0.9) & (inputs[0, -1] > 0)
        assert not seen.any() or inputs[0, 0][seen].mean() > 0.6


def test_a_site_sets_its_own_normal_cohort(site, real_node, pacs):
    shutil.copytree(site.root / "small", site.root / "cohort")
    adults = [p.write_scan(site.root / "normal" / p.id) for p in site.unseen[:6]]
    site.seen[0].write_scan(site.root / "normal" / "child", PatientAge="17y")
    said = site.command("cohort", "normal", "--thickest", 3, models="cohort")
    cohort = read_manifest(site.root / "cohort" / "globe")["cohort"]
    assert cohort["patients"] == len(adults) and "a child" in said and "fewer than 30" in said
    update_manifest(site.root / "cohort" / "globe", {"cohort": cohort | {"patients": 30}})

    (report,) = reports(real_node, pacs, site.root / "cohort", [Patient("900002", "none")])
    numbers = {
        item.ConceptNameCodeSequence[0].CodeValue: float(item.MeasuredValueSequence[0].NumericValue)
        for item in dicom_checks.content_items(report)
        if item.ValueType == "NUM"
    }
    z = (numbers["IGVD"] - cohort["mean_ml"]) / cohort["sd_ml"]
    assert numbers["121416"] == pytest.approx(z, abs=0.006) and z > 0.5
    assert "6 adults without eye injury at this site" in text_of(report)


@pytest.mark.parametrize("role", RECIPES)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_fine_tuning_begins_as_exactly_the_shipped_model(role):
    recipe = starts.from_folder(role, SHIPPED / role)
    inputs = torch.rand(1, recipe.input.channels, 8, 8, 8)
    with torch.no_grad():
        ours = channels_last(recipe.network(recipe.input)).eval()(inputs).sigmoid()
        assert torch.allclose(ours, torch.jit.load(SHIPPED / role / "model.pt")(inputs), 1e-3, 1e-7)


def test_a_site_that_drew_one_globe_trains_on_that_one_alone(site):
    """The label names the wrong side, and the scan ends within the orbits."""
    spec = small_models.coarse_input("globe", 16, 3.0)
    small_models.write_small_model(
        site.root / "start", "globe", RECIPES["globe"].network(spec), spec
    )
    shutil.copytree(site.root / "small", site.root / "globes")
    files = site.seen[0].write_scan(site.root / "one" / "scan")
    for path in files[15:]:
        path.unlink()
    globe = ball(site_support.SCAN, (32, -70, 0), 12)
    write_seg(site.root / "one" / "seg", files[0], {"Right globe": globe})
    site.command("train", "globe", "one", "--start", "start", "--steps", 1, models="globes")
    (source,) = map(load_source, (site.root / "site-work" / "globe").glob("*.bz2"))
    assert list(source.sides) == [1]
    assert source.depths[1] - source.eyes[1] == pytest.approx([-11, 25, 0], abs=4)
    assert (source.distance[0] < 0).sum() / 1000 == pytest.approx(globe.ml, rel=0.05)
    assert read_manifest(site.root / "globes" / "globe")["name"] == "site-globe"


def test_an_unnamed_globe_is_not_learned_as_a_mass(site):
    files = site.seen[0].write_scan(site.root / "unnamed" / "scan")
    globe = ball(site_support.SCAN, (32, -70, 0), 12)
    write_seg(site.root / "unnamed" / "seg", files[0], {"Segment_1": globe})
    with pytest.raises(SystemExit, match="shape of the globe"):
        site.command("evaluate", "mass", "unnamed", models="small")
