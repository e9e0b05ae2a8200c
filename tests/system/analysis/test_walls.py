"""Displaced walls and the meshes for planning, on phantoms."""

from pathlib import Path

import numpy as np
import pytest

import batch
import dicom_checks
from training.data.dicom_reader import read_series
from training.data.dicom_writer import write_series, write_slices
from training.data.meshes import is_closed, mean_distance, mesh_ml, read_stl
from training.data.phantom import Eye, Head, Mass
from training.evaluate import edits
from training.evaluate.wall_edits import LEFT, outward
from training.labels.wall_shape import TABLE, write_wall_shape

HEAD = Head(angles_deg=(6, -5, 9))
WHOLE = {f"{side}-{name}" for side in ("right", "left") for name in ("globe", "orbit")}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("walls")
    write_series(root / "in" / "whole", HEAD, step_mm=1.25)
    write_series(
        root / "in" / "mass", Head(right=Eye(forward_mm=4, masses=(Mass(),))), step_mm=1.25
    )
    write_series(root / "in" / "thick", HEAD, step_mm=2)
    eye = edits.Eye(read_series(root / "in" / "whole"), *HEAD.labels(LEFT))
    broken = edits.blow_out(eye, outward("floor", LEFT), 2, blood=True)
    write_slices(root / "in" / "broken", **vars(broken))
    return root


@pytest.fixture(scope="module")
def results(orbitd, root):
    batch.run(orbitd, root / "in", "--out", root / "out", "--stl", check=True)
    return {result.source.name: result for result in batch.read_results(root / "out")}


def meshes_of(result):
    assert {path.name for path in result.folder.glob("*.stl")} == set(
        result.json["meshes"]["files"]
    )
    return {path.stem: read_stl(path) for path in result.folder.glob("*.stl")}


def measured(result, name):
    (found,) = (one for one in result.json["measurements"] if one["measure"] == name)
    return found


def test_a_broken_floor_is_flagged_with_its_numbers_in_every_output(results):
    result = results["broken"]
    (flag,) = (flag for flag in result.json["flags"] if flag["code"] == "wall_displaced")
    (found,) = result.json["walls"]["left"]["displaced"]
    assert flag["side"] == "left" and flag["text"].startswith("The floor of the left orbit is")
    assert (found["walls"], found["compared_with"]) == (["floor"], "other_orbit")
    assert found["added_ml"] == pytest.approx(2, rel=0.15)
    assert found["area_cm2"] == pytest.approx(np.pi * 1.15**2, abs=1.2)
    assert HEAD.orbit_distance(np.array(found["point_mm"]), LEFT) > 3
    numbers = dicom_checks.read_measurements(result.folder / "sr.dcm")["Left orbit"]
    assert numbers["Volume added by displaced wall"] == found["added_ml"]
    assert numbers["Area of displaced wall"] == found["area_cm2"]
    dicom_checks.assert_valid(result.folder / "sr.dcm")
    for name, value in (("volume_added", found["added_ml"]), ("displaced_area", found["area_cm2"])):
        assert (measured(result, name)["right"], measured(result, name)["left"]) == (None, value)
        assert f"{value:.1f}" in flag["text"]


@pytest.mark.parametrize("name", ["whole", "mass", "thick"])
def test_whole_walls_get_no_flag_and_no_number(results, name):
    result = results[name]
    assert "wall_displaced" not in {flag["code"] for flag in result.json["flags"]}
    assert [side["displaced"] for side in result.json["walls"].values()] == [[], []]
    volume = measured(result, "volume_added")
    assert volume["left"] is None and "only where its flag is raised" in volume["reason"]


@pytest.mark.parametrize("name", ["whole", "mass", "broken"])
def test_meshes_are_closed_and_hold_the_reported_volumes(results, name):
    result, meshes = results[name], meshes_of(results[name])
    volumes = {
        f"{side}-{structure}": result.json[f"{structure}s"][f"{side}_ml"]
        for side, structure in (stem.split("-") for stem in WHOLE)
    }
    for number, mass in enumerate(result.json["masses"]["found"], 1):
        volumes[f"{mass['side']}-mass-{number}"] = mass["volume_ml"]
    assert ("right-mass-1" in volumes) == (name == "mass")
    assert all(map(is_closed, meshes.values()))
    assert {stem: mesh_ml(meshes[stem]) for stem in volumes} == pytest.approx(volumes, rel=0.01)
    assert b"research" in (result.folder / "left-orbit.stl").read_bytes()[:80]


def test_meshes_lie_in_patient_coordinates(results):
    meshes = meshes_of(results["whole"])
    for side, name in enumerate(("right", "left")):
        assert np.abs(HEAD.globe_distance(meshes[f"{name}-globe"], side)).mean() < 0.4
        assert mean_distance(meshes[f"{name}-orbit-mirrored"], meshes[f"{name}-orbit"]) < 0.5


def test_only_an_unflagged_orbit_is_mirrored_and_it_lies_where_the_wall_was(results):
    meshes, whole = meshes_of(results["broken"]), meshes_of(results["whole"])
    assert set(meshes) >= WHOLE and "right-orbit-mirrored" not in meshes
    assert "displaced" in results["broken"].json["meshes"]["missing"]["right-orbit-mirrored.stl"]
    assert mean_distance(meshes["left-orbit-mirrored"], whole["left-orbit"]) < 0.5
    assert mesh_ml(meshes["left-orbit-mirrored"]) == pytest.approx(
        mesh_ml(meshes["right-orbit"]), rel=1e-3
    )


def test_a_flag_that_is_off_leaves_none_of_its_numbers(orbitd, root, tmp_path):
    (tmp_path / "off.yaml").write_text("analysis: {flags_off: [wall_displaced]}")
    options = "--out", tmp_path, "--config", tmp_path / "off.yaml"
    batch.run(orbitd, root / "in" / "broken", *options, check=True)
    (result,) = batch.read_results(tmp_path)
    assert result.json["walls"] == {"right": None, "left": None}
    assert measured(result, "volume_added")["left"] is None


def test_shards_add_meshes_once_and_a_later_run_leaves_none_behind(orbitd, root, tmp_path):
    def run(*options):
        scans = root / "in" / "whole", root / "in" / "thick"
        return batch.run(orbitd, *scans, "--out", tmp_path, *options, check=True).stdout

    assert "Meshes" not in run("--shard", "0/1") and not list(tmp_path.glob("*/*.stl"))
    assert "Meshes need slices of 1.25 mm or less, and these are 2 mm." in run(
        "--shard", "0/1", "--stl"
    )
    assert len(list(tmp_path.glob("*/*.stl"))) == 6
    assert " -> " not in run("--shard", "0/1", "--stl")
    run()
    assert not list(tmp_path.glob("*/*.stl"))


@pytest.mark.long
def test_the_shipped_shape_is_that_of_the_training_heads(data, tmp_path):
    write_wall_shape(data, tmp_path / "table.c")
    assert (tmp_path / "table.c").read_text() == (Path(__file__).parents[3] / TABLE).read_text()
