"""The bony orbits, what lies in them, and the globes' diameter and protrusion, on phantoms."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pydicom
import pytest

import batch
import dicom_checks
from training.data import phantom
from training.data.dicom_writer import write_series
from training.data.phantom import Eye, Head

HEAD = Head(Eye(12.0), Eye(12.0, elongation=1.1, forward_mm=2))
POSES = {
    "straight": {},
    "turned": {"angles_deg": (0, 0, 25), "shift_mm": (-25, 0, 0)},
    "extended": {"angles_deg": (-20, 10, 0), "shift_mm": (0, 0, -22)},
}
SIDES = ("right", "left")


def true_orbit_ml():
    box = np.moveaxis(np.mgrid[5:60:0.5, -85:-25:0.5, -25:25:0.5], 0, -1) + 0.25
    return (HEAD.orbit_distance(box, 1) < 0).sum() / 8000


def true_protrusions():
    plane = np.moveaxis(np.mgrid[-90:-50:0.05, 0:65:0.1, 0:1], 0, -1)[:, :, 0, [1, 0, 2]]
    rim = plane[(HEAD.hu(plane) > 250) & (plane[..., 0] > 44)][:, 1].min()
    fronts = [plane[HEAD.globe_distance(plane * [2 * s - 1, 1, 1], s) < 0] for s in (0, 1)]
    return [rim - front[:, 1].min() for front in fronts]


@pytest.fixture(scope="module")
def results(orbitd, tmp_path_factory):
    root = tmp_path_factory.mktemp("orbits")
    for name, pose in POSES.items():
        write_series(root / "in" / name, replace(HEAD, **pose), pixel_mm=0.7, step_mm=1.5)
    write_series(root / "in" / "thin", HEAD, pixel_mm=0.7, step_mm=1, PatientAge="040Y")
    write_series(root / "in" / "thick", HEAD, pixel_mm=0.9, step_mm=5, PatientAge="012Y")
    write_series(root / "in" / "coarse", HEAD, pixel_mm=0.9, step_mm=2)
    write_series(root / "in" / "cut", HEAD, extent=((-84, 84), (-110, 20), (-14, 40)))
    batch.run(orbitd, root / "in", "--out", root / "out", check=True)
    return {result.source.name: result for result in batch.read_results(root / "out")}


@pytest.mark.parametrize("pose", POSES)
def test_volumes_and_lengths_are_the_phantoms_at_any_pose(results, pose):
    orbits, globes = results[pose].json["orbits"], results[pose].json["globes"]
    assert [orbits[f"{side}_ml"] for side in SIDES] == pytest.approx(
        [true_orbit_ml()] * 2, rel=0.06
    )
    assert orbits["difference_ml"] == pytest.approx(orbits["left_ml"] - orbits["right_ml"])
    assert [globes["diameter"][f"{side}_mm"] for side in SIDES] == pytest.approx(
        [24, 26.4], abs=0.5
    )
    protrusions = [globes["protrusion"][f"{side}_mm"] for side in SIDES]
    assert protrusions == pytest.approx(true_protrusions(), abs=0.5)


def test_a_wall_too_thin_for_the_pixels_does_not_move_the_rim(results):
    protrusion = results["coarse"].json["globes"]["protrusion"]
    assert [protrusion[f"{side}_mm"] for side in SIDES] == pytest.approx(true_protrusions(), abs=1)


def measured(result, structure, measure):
    (one,) = [
        one
        for one in result.json["measurements"]
        if (one["structure"], one["measure"]) == (structure, measure)
    ]
    return one


def both(result, structure, measure):
    return [measured(result, structure, measure)[side] for side in SIDES]


@pytest.mark.parametrize("pose", [*POSES, "thin"])
def test_the_parts_are_the_phantoms_at_any_pose(results, pose):
    result = results[pose]
    for muscle in phantom.RECTI:
        assert both(result, muscle, "thickness") == pytest.approx([phantom.MUSCLE_MM] * 2, abs=0.5)
        assert both(result, muscle, "density") == pytest.approx([phantom.MUSCLE] * 2, abs=25)
    assert both(result, "optic_nerve", "diameter") == pytest.approx([phantom.NERVE_MM] * 2, abs=0.5)
    assert both(result, "lens", "volume") == pytest.approx([0.162] * 2, abs=0.04)
    assert both(result, "fat", "density") == pytest.approx([phantom.FAT] * 2, abs=10)
    assert both(result, "globe", "density") == pytest.approx([phantom.VITREOUS] * 2, abs=10)
    gland = measured(result, "lacrimal_gland", "volume")
    assert gland["left"] is None and "could not be outlined" in gland["reason"]


def test_each_measure_stops_at_its_thickest_slice(results):
    depths = both(results["thin"], "globe", "chamber_depth")
    assert depths == pytest.approx([phantom.CHAMBER_MM] * 2, abs=0.6)
    depth = measured(results["straight"], "globe", "chamber_depth")
    assert depth["left"] is None and "1.25 mm" in depth["reason"]
    muscle = measured(results["thick"], "medial_rectus", "thickness")
    assert muscle["left"] is None and muscle["reason"] == "The slices are too thick."
    assert not [label for label in results["thick"].segments() if "rectus" in label]
    report = pydicom.dcmread(results["thick"].folder / "text.dcm")
    (line,) = [e.value for e in report.iterall() if e.VR == "UT" and "are too thick" in e.value]
    assert line.startswith("Lenses, optic nerves, medial recti, ")


def test_adults_get_reference_ranges_where_one_is_published(results):
    reference = measured(results["thin"], "medial_rectus", "thickness")["reference"]
    assert (reference["low"], reference["high"]) == (3.1, 5.3) and "Rana" in reference["source"]
    assert measured(results["thin"], "globe", "protrusion")["reference"]["high"] == 24.4
    assert measured(results["thin"], "orbit", "volume")["reference"] is None
    assert measured(results["thick"], "globe", "protrusion")["reference"] is None
    meanings = [e.value for e in pydicom.dcmread(results["thin"].folder / "sr.dcm").iterall()]
    assert "Normal Range Upper Limit" in meanings


def test_the_objects_hold_the_same_numbers(results):
    result = results["straight"]
    segments, groups = result.segments(), dicom_checks.read_measurements(result.folder / "sr.dcm")
    assert {"Right globe", "Left orbit", "Left lens", "Right orbital fat"} <= segments.keys()
    muscle = groups["Left medial rectus"]
    assert muscle["Thickness"] == measured(result, "medial_rectus", "thickness")["left"]
    assert segments["Left medial rectus"].volume_ml == pytest.approx(muscle["Volume"], abs=0.01)
    assert segments["Left orbit"].points[:, 0].min() > 0
    assert segments["Left orbit"].volume_ml == pytest.approx(
        groups["Left orbit"]["Volume"], rel=0.01
    )
    assert groups["Left orbit"]["Volume"] == result.json["orbits"]["left_ml"]
    assert list(groups["Orbit volume difference"].values()) == [
        result.json["orbits"]["difference_ml"]
    ]
    lengths = [result.json["globes"][name] for name in ("diameter", "protrusion")]
    assert list(groups["Left globe"].values())[1:3] == [length["left_mm"] for length in lengths]
    assert list(groups["Globe length differences"].values()) == [
        mm["difference_mm"] for mm in lengths
    ]


def test_cut_orbits_have_a_reason_while_the_globes_are_measured(results):
    orbits, globes = results["cut"].json["orbits"], results["cut"].json["globes"]
    assert orbits["status"] == "failed" and "cuts the left orbit" in orbits["reason"]
    assert (orbits["right_ml"], orbits["left_ml"], orbits["difference_ml"]) == (None, None, None)
    segments = results["cut"].segments()
    assert globes["status"] == "done" and {"Right globe", "Left medial rectus"} <= segments.keys()
    assert not {"Left orbit", "Left orbital fat"} & segments.keys()
    assert "The scan cuts" in measured(results["cut"], "fat", "volume")["reason"]


def test_the_graph_search_draws_nearly_the_same_walls(orbitd, results, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[3] / "models" / "orbit", tmp_path / "orbit")
    manifest = json.loads((folder / "manifest.json").read_text()) | {"graph_search": True}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    (tmp_path / "config.yaml").write_text("analysis: {models: {orbit: orbit}}")
    arguments = "--out", tmp_path / "out", "--config", tmp_path / "config.yaml"
    batch.run(orbitd, results["straight"].source, *arguments, check=True)
    searched = batch.read_results(tmp_path / "out")[0].json["orbits"]["left_ml"]
    assert 0 < abs(searched / results["straight"].json["orbits"]["left_ml"] - 1) < 0.05
