"""Masses, by the shipped models: on phantoms, and on one real head."""

import dataclasses

import numpy as np
import pydicom
import pytest

import batch
import dicom_checks
import small_models
from training.data.dicom_writer import write_series
from training.data.images import Image
from training.data.phantom import Eye, Head, Mass
from training.data.scans import list_labelled
from training.evaluate.mass_scans import Subject
from training.evaluate.mass_truth import longest_mm
from training.evaluate.planted import Growth, plant
from training.evaluate.runs import AS_MR, SIDES, Program, noun_of, overlap
from training.networks.inputs import Window
from training.site.folders import Models

IN_CONE = Mass()
SMALL = Mass((22, -49, -3), (6, 8, 6), hu=95)
LACRIMAL = Mass((38, -64, 13), (11.5, 11, 9), hu=70)
ON_FLOOR = Mass((27, -58, -12), (10, 11, 8))


def holding(*masses):
    return Eye(forward_mm=3, masses=masses)


# Each orbit's masses are listed from the largest down, as they are reported.
HEADS = {
    "none": Head(),
    "right": Head(right=holding(IN_CONE)),
    "left, turned": Head(left=holding(IN_CONE), angles_deg=(-10, 0, 15), shift_mm=(-15, 0, -10)),
    "several": Head(holding(IN_CONE), holding(LACRIMAL, SMALL)),
}
WITH_MASSES = list(HEADS)[1:]


class Invaded:
    """A mass that has grown into the back of the left globe."""

    def hu(self, points):
        level = np.linalg.norm((points - (30, -58, 0)) / (8, 10, 8), axis=-1)
        return np.where(level < 1, 80, Head().hu(points))


def planted_in(head):
    return [(side, mass) for side, eye in enumerate((head.right, head.left)) for mass in eye.masses]


def true_size(head, side, mass):
    """Volume and longest diameter, which no pose changes."""
    affine = np.diag([0.3, 0.3, 0.3, 1])
    affine[:3, 3] = np.multiply(mass.centre, (2 * side - 1, 1, 1)) - 12
    points = Image(np.empty((81, 81, 81)), affine).points()
    inside = Head(head.right, head.left).mass_distance(points, side, mass) < 0
    return inside.sum() * 0.3**3 / 1000, longest_mm(Image(inside, affine))


@pytest.fixture(scope="module")
def results(orbitd, tmp_path_factory):
    root = tmp_path_factory.mktemp("masses")
    for name, head in HEADS.items():
        write_series(root / "in" / name, head)
    write_series(root / "in" / "invaded", Invaded())
    extent = (-84, 84), (-110, 20), (-12, 40)
    write_series(root / "in" / "cut", Head(holding(IN_CONE), holding(ON_FLOOR)), extent=extent)
    batch.run(orbitd, root / "in", "--out", root / "out", check=True)
    return {result.source.name: result for result in batch.read_results(root / "out")}


def test_none_is_found_where_there_is_none(results):
    masses = results["none"].json["masses"]
    assert (masses["status"], masses["found"]) == ("done", [])
    assert not [label for label in results["none"].segments() if label.startswith("Mass")]


def test_a_mass_that_reaches_into_a_globe_is_whole_in_a_seg_of_its_own(results):
    result = results["invaded"]
    (found,) = result.json["masses"]["found"]
    assert found["volume_ml"] == pytest.approx(4 / 3 * np.pi * 0.8 * 1.0 * 0.8, rel=0.15)
    assert result.segments()["Mass 1"].volume_ml == pytest.approx(found["volume_ml"], rel=0.02)
    segment = pydicom.dcmread(result.folder / "seg-other.dcm").SegmentSequence[-1]
    assert segment.SegmentLabel == "Mass 1"


def test_no_part_that_is_measured_lies_in_a_mass(orbitd, results, tmp_path):
    """The shipped model keeps the two apart by itself, so another one marks the whole cone."""
    spec = small_models.coarse_input("mass", 32, 1.5)
    cone = small_models.Threshold(spec, (6, 23, 0), (8, 9, 8), level_hu=-300)
    small_models.write_small_model(tmp_path / "model", "mass", cone, spec)
    (tmp_path / "config.yaml").write_text(f"analysis: {{models: {{mass: {tmp_path}/model}}}}")
    options = "--out", tmp_path / "out", "--config", tmp_path / "config.yaml"
    batch.run(orbitd, results["none"].source, *options, check=True)
    (covered,) = batch.read_results(tmp_path / "out")
    for result in [covered, *(results[name] for name in WITH_MASSES)]:
        segments = {
            label: set(map(tuple, s.points.round(2))) for label, s in result.segments().items()
        }
        masses = set().union(*(v for label, v in segments.items() if label.startswith("Mass")))
        for label, voxels in segments.items():
            if not label.startswith("Mass") and not label.endswith(("globe", "orbit")):
                assert len(voxels & masses) <= 0.1 * len(voxels), label
    reasons = [one["reason"] or "" for one in covered.json["measurements"]]
    assert any("optic nerve cannot be told from the mass-like" in reason for reason in reasons)


def test_a_part_that_a_mass_has_pressed_small_keeps_its_outline_and_gets_no_number(results):
    result, sr = results["right"], results["right"].folder / "sr.dcm"
    reason = "Outlined only in part, against the mass-like region."
    pressed = [one for one in result.json["measurements"] if one["reason"] == reason]
    assert pressed and all(one["right"] is None and one["left"] for one in pressed)
    label = f"Right {noun_of(pressed[0]['structure'])}"
    assert label in result.segments() and not dicom_checks.read_measurements(sr).get(label)
    assert reason in dicom_checks.read_texts(sr)
    dicom_checks.assert_valid(sr)
    dicom_checks.assert_dcmjs_agrees(result.source, result.folder)
    for one in result.json["measurements"]:
        if one["measure"] == "volume" and one["right"] and one["left"]:
            assert one["right"] > 0.8 * one["left"], one["structure"]


@pytest.mark.parametrize("name", WITH_MASSES)
def test_each_mass_has_its_side_and_measures(results, name):
    masses, planted = results[name].json["masses"], planted_in(HEADS[name])
    assert masses["status"] == "done"
    assert [found["side"] for found in masses["found"]] == [SIDES[side] for side, _ in planted]
    for found, (side, mass) in zip(masses["found"], planted, strict=True):
        volume, longest = true_size(HEADS[name], side, mass)
        assert found["volume_ml"] == pytest.approx(volume, rel=0.2)
        assert found["longest_mm"] == pytest.approx(longest, abs=3)
        assert found["mean_hu"] == pytest.approx(mass.hu, abs=8)
        assert found["class"] == "indeterminate" and 0 <= found["score"] <= 1


@pytest.mark.parametrize("name", WITH_MASSES)
def test_the_objects_hold_the_same_masses(results, name):
    result, head = results[name], HEADS[name]
    masses, segments = result.json["masses"], result.segments()
    groups = dicom_checks.read_measurements(result.folder / "sr.dcm")
    labels = [f"Mass {number + 1}" for number in range(len(planted_in(head)))]
    assert [label for label in segments if label.startswith("Mass")] == labels
    for label, found, (side, mass) in zip(labels, masses["found"], planted_in(head), strict=True):
        assert groups[label] == {
            "Volume": found["volume_ml"],
            "Long axis": found["longest_mm"],
            "Attenuation Coefficient": found["mean_hu"],
            masses["score_name"]: found["score"],
        }
        assert segments[label].volume_ml == pytest.approx(found["volume_ml"], abs=0.01)
        assert np.mean(head.mass_distance(segments[label].points, side, mass) < 0.5) > 0.85


def test_a_mass_that_the_scan_cuts_has_a_reason_and_no_volume(results):
    result = results["cut"]
    masses = result.json["masses"]
    whole, cut = masses["found"]
    assert masses["status"] == "failed" and "cuts the left orbit" in masses["reason"]
    assert whole["side"] == "right" and whole["volume_ml"] > 0 and whole["reason"] is None
    assert cut["side"] == "left" and "cuts" in cut["reason"]
    assert (cut["volume_ml"], cut["longest_mm"], cut["score"]) == (None, None, None)
    assert dicom_checks.read_measurements(result.folder / "sr.dcm")["Mass 2"] == {}
    assert "Mass 2" in result.segments()


def test_the_numbers_are_the_same_on_every_run_with_any_number_of_threads(
    orbitd, results, tmp_path
):
    first = results["several"]
    for threads in (1, 5):
        config, out = tmp_path / "config.yaml", tmp_path / str(threads)
        config.write_text(f"analysis: {{threads: {threads}}}")
        batch.run(orbitd, first.source, "--out", out, "--config", config, check=True)
        (again,) = batch.read_results(out)
        for part in ("globes", "orbits", "masses"):
            assert again.json[part] == first.json[part]
        rows, columns, _ = np.nonzero(again.picture != first.picture)
        in_one_line = rows.size and np.ptp(rows) < 20 and 540 < columns.min() < columns.max() < 800
        assert not rows.size or in_one_line, "only the time at which it was made may differ"


def test_a_site_s_records_of_the_shipped_model_change_no_mass(orbitd, results, tmp_path):
    site, config, out = Models(tmp_path), tmp_path / "config.yaml", tmp_path / "out"
    for role in ("mass", "globe-mr"):
        site.record(role, {})
    config.write_text("analysis: {models: {mass: mass, globe-mr: globe-mr}}")
    first = results["several"]
    batch.run(orbitd, first.source, "--out", out, "--config", config, check=True)
    (again,) = batch.read_results(out)
    assert "orbitd-anatomy-mass" in [model["name"] for model in again.json["models"]]
    assert again.json["masses"]["found"] == first.json["masses"]["found"]


def test_a_mass_is_described_in_the_json_and_in_the_report(results):
    result = results["several"]
    in_cone, lacrimal, _ = result.json["masses"]["found"]
    assert (in_cone["compartment"], lacrimal["quadrant"]) == ("intraconal", "superolateral")
    assert "optic_nerve" in in_cone["touches"] and "wall" in lacrimal["touches"]
    assert in_cone["bilateral"] and "in both orbits" in in_cone["pattern_reasons"]
    sentences = dicom_checks.read_texts(result.folder / "sr.dcm", "Search for masses")
    assert " Intraconal, " in sentences[0] and "Both sides are affected." in sentences[0]
    assert f"a {in_cone['pattern']} pattern, which is no diagnosis" in sentences[0]
    assert len(result.json["masses"]["notes"]) == 2
    assert "does not exclude cancer" in result.json["masses"]["notes"][1]
    assert "pattern" not in result.json["summary"]


class T1:
    def hu(self, points):
        return np.interp(Head().hu(points), (-1000, -90, 10, 55, 500), (20, 1000, 130, 350, 50))


def test_mri_is_searched_by_a_model_for_it_and_a_mass_in_the_globe_is_measured(orbitd, tmp_path):
    spec = small_models.coarse_input("mass", 32, 1.5)
    spec = dataclasses.replace(spec, windows=(Window("MR", 0, 1),))
    ball_in_the_eye = small_models.Threshold(spec, (0, 3, 0), (7, 7, 7), level_hu=-1)
    small_models.write_small_model(tmp_path / "model", "mass", ball_in_the_eye, spec)
    (tmp_path / "config.yaml").write_text(f"analysis: {{models: {{others: [{tmp_path}/model]}}}}")
    for step in (3, 5):
        write_series(tmp_path / "in" / str(step), T1(), step_mm=step, **AS_MR)
    options = "--out", tmp_path / "out", "--config", tmp_path / "config.yaml"
    batch.run(orbitd, tmp_path / "in", *options, check=True)
    results = {result.source.name: result.json for result in batch.read_results(tmp_path / "out")}
    thin, thick = results["3"]["masses"], results["5"]["masses"]
    assert thick["status"] == "not_attempted" and "too thick" in thick["reason"]
    assert results["5"]["globes"]["left_ml"] > 0
    assert thin["status"] == "done" and [mass["side"] for mass in thin["found"]] == list(SIDES)
    for mass in thin["found"]:
        assert mass["volume_ml"] == pytest.approx(4 / 3 * np.pi * 0.7**3, rel=0.1)
        assert (mass["compartment"], mass["pattern_reasons"]) == (
            "intraocular",
            ["inside the globe"],
        )
        assert [mass[key] for key in ("pattern", "mean_hu", "score", "fat")] == [None] * 4


def test_a_real_head_with_a_planted_mass_and_without(orbitd, data, tmp_path):
    scan = next(scan for scan in list_labelled(data) if scan.name == "medimodel")
    subject = Subject(scan, [], tmp_path)
    growth = Growth(4, 54, 3, creep=0.1, seat="cone", behind_mm=20, angle_deg=0)
    planted = plant(subject.series, subject.spaces[1], subject.rng, growth)
    outcomes = Program(orbitd, {}).analyse([("without", subject.series), ("with", planted.series)])
    without = outcomes["without"].result["masses"]
    assert (without["status"], without["found"]) == ("done", [])
    (found,) = outcomes["with"].result["masses"]["found"]
    assert found["side"] == "left" and found["volume_ml"] == pytest.approx(4, rel=0.2)
    assert overlap(outcomes["with"].segments["Mass 1"], planted.mask, planted.series) > 0.8
    assert (found["compartment"], found["pattern"]) == ("intraconal", "benign")
