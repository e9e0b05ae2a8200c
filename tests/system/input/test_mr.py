"""MRI: the phantom in several contrasts, and what must be refused."""

import json
import shutil
from pathlib import Path

import numpy as np
import pydicom
import pytest
from pydicom.uid import MRImageStorage

import batch
import dicom_checks
from node_support import BY_HAND
from training.data import phantom
from training.data.dicom_writer import write_series
from training.data.phantom import Eye, Head

HEAD = Head(left=Eye(volume_fraction=0.7))
BOX = np.moveaxis(np.mgrid[5:60, -85:-25, -25:25], 0, -1) + 0.5
ORBIT_ML = (HEAD.orbit_distance(BOX, 1) < 0).sum() / 1000
PLANE = np.moveaxis(np.mgrid[44:65:0.1, -90:-50:0.05, 0:1], 0, -1)
PROTRUSION_MM = PLANE[HEAD.hu(PLANE) > 250][:, 1].min() - phantom.EYE_Y + HEAD.right.radius_mm
TISSUES = [phantom.AIR, phantom.FAT, phantom.VITREOUS, phantom.BRAIN, phantom.MUSCLE]
TISSUES += [phantom.SCLERA, phantom.LENS, 500]
CONTRASTS = {
    "T1": [20, 1000, 130, 420, 350, 300, 380, 50],
    "T2": [20, 800, 1300, 450, 220, 150, 120, 40],
    "T2 with fat suppressed": [20, 150, 1300, 480, 300, 180, 120, 40],
}


class Mr:
    def __init__(self, contrast, scale=1.0, blank_before_y=-np.inf, head=HEAD):
        self.signals = np.array(CONTRASTS[contrast]) * scale
        self.blank_before_y, self.head = blank_before_y, head

    def hu(self, points):
        signal = np.interp(self.head.hu(points), TISSUES, self.signals)
        signal *= np.exp(0.004 * points[..., 0])  # a bias field
        signal += np.random.default_rng(0).rayleigh(self.signals[0] / 2, signal.shape)
        return signal * (points[..., 1] > self.blank_before_y)


def write(folder, subject, **options):
    mr = {"Modality": "MR", "SOPClassUID": MRImageStorage, "KVP": None}
    write_series(folder, subject, noise_hu=0, **mr, **options)


@pytest.fixture(scope="module")
def results(orbitd, tmp_path_factory):
    root = tmp_path_factory.mktemp("mr")
    for (name, scale), step in zip(
        zip(CONTRASTS, (1, 20, 0.3), strict=True), (1.5, 3, 2), strict=True
    ):
        write(root / "in" / name, Mr(name, scale), step_mm=step)
    write(root / "in" / "defaced", Mr("T1", blank_before_y=-77))
    write(root / "in" / "routine", Mr("T2"), step_mm=6)
    write(root / "in" / "thick", Mr("T2"), step_mm=8)
    write(root / "in" / "eyeless", Mr("T1", head=Head(Eye(present=False), Eye(present=False))))
    batch.run(orbitd, root / "in", "--out", root / "out", check=True)
    return {result.source.name: result for result in batch.read_results(root / "out")}


@pytest.mark.parametrize("contrast", CONTRASTS)
def test_each_contrast_and_scale_gives_the_phantoms_volumes(results, contrast):
    result = results[contrast]
    assert result.volumes == pytest.approx([HEAD.globe_ml(0), HEAD.globe_ml(1)], rel=0.1)
    assert result.orbit_volumes == pytest.approx([ORBIT_ML] * 2, rel=0.15)
    assert "volumes_differ" in result.json["globes"]["flag_reasons"]


def test_routine_mri_is_approximate_and_has_a_wider_limit(results):
    routine, thin = results["routine"], results["T2"]
    assert routine.volumes == pytest.approx([HEAD.globe_ml(0), HEAD.globe_ml(1)], rel=0.1)
    assert routine.orbit_volumes == pytest.approx([ORBIT_ML] * 2, rel=0.15)
    assert (routine.json["approximate"], thin.json["approximate"]) == (True, False)
    assert "approximate vol" in routine.json["summary"] and "approx" not in thin.json["summary"]
    assert routine.json["globes"]["limit_ml"] > thin.json["globes"]["limit_ml"]
    assert routine.json["globes"]["protrusion"]["right_mm"] == pytest.approx(PROTRUSION_MM, abs=2.5)


def test_mri_has_protrusion_and_a_search_for_masses_but_no_z_score_or_density(results):
    result = results["T1"].json
    assert result["globes"]["z"] is None and result["globes"]["density"]["left_hu"] is None
    assert result["globes"]["protrusion"]["right_mm"] == pytest.approx(PROTRUSION_MM, abs=2.5)
    assert (result["masses"]["status"], result["masses"]["found"]) == ("done", [])
    assert [m["name"] for m in result["models"]] == [
        f"orbitd-{role}" for role in ("locator", "anatomy")
    ]
    groups = dicom_checks.read_measurements(results["T1"].folder / "sr.dcm")
    for label, segment in results["T1"].segments().items():
        # The SR rounds to 0.01 mL, which is over 1% of a small part.
        assert segment.volume_ml == pytest.approx(groups[label]["Volume"], rel=0.01, abs=0.02)


@pytest.mark.parametrize(
    ("name", "words"),
    [("defaced", "defacing"), ("thick", "7 mm or less"), ("eyeless", "Neither globe")],
)
def test_what_cannot_be_measured_gets_a_reason_and_no_number(results, name, words):
    result = results[name]
    assert result.json["outcome"] == "skipped" and words in result.json["reason"]
    assert result.volumes == result.orbit_volumes == (None, None)


def test_a_model_that_knows_only_ct_is_not_used_on_mri(orbitd, results, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[3] / "models" / "orbit", tmp_path / "orbit")
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["input"]["windows"][-1]["modality"] = "CT"
    manifest["name"] = "ct-only"
    (folder / "manifest.json").write_text(json.dumps(manifest))
    (tmp_path / "config.yaml").write_text("analysis: {models: {orbit: orbit}}")
    arguments = "--out", tmp_path / "out", "--config", tmp_path / "config.yaml"
    batch.run(orbitd, results["T1"].source, *arguments, check=True)
    (result,) = batch.read_results(tmp_path / "out")
    assert result.json["models"] == results["T1"].json["models"]
    assert result.orbit_volumes == results["T1"].orbit_volumes


def test_a_model_that_knows_only_thin_slices_refuses_routine_mri(orbitd, results, tmp_path):
    folder = Path(__file__).parents[3] / "models" / "globe-mr"
    (tmp_path / "config.yaml").write_text(
        json.dumps({"analysis": {"models": {"globe-mr": str(folder)}}})
    )
    arguments = "--out", tmp_path / "out", "--config", tmp_path / "config.yaml"
    batch.run(orbitd, results["routine"].source, *arguments, check=True)
    assert "3 mm or less" in batch.read_results(tmp_path / "out")[0].json["reason"]


@pytest.mark.long
def test_routine_mri_that_is_sent_again_by_hand_gets_no_second_result(real_node, pacs, tmp_path):
    """Its slices are too thick for a search for masses, so asking for one adds nothing."""
    around_the_eyes = (-72, 72), (-104, 0), (-30, 30)
    write(tmp_path / "mr", Mr("T2"), step_mm=5, pixel_mm=1.5, extent=around_the_eyes)
    images = [pydicom.dcmread(path) for path in sorted((tmp_path / "mr").iterdir())]
    real_node.start()
    real_node.process_study(images)
    routed = {result.SOPInstanceUID for result in pacs.received}
    real_node.process_study(images, **BY_HAND)
    assert real_node.states() == ["analysed"] * 2
    assert {result.SOPInstanceUID for result in pacs.received} == routed
