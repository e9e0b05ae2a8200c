"""What the shipped models make of phantoms, whose true volumes are known."""

from dataclasses import replace

import numpy as np
import pytest

import batch
from training.data.dicom_writer import write_series
from training.data.phantom import Eye, Head

SOUND = Head(Eye(12.0), Eye(12.0))
HEADS = {
    "sound": SOUND,
    "turned": replace(SOUND, angles_deg=(20, -12, 25), shift_mm=(-25, 0, 20)),
    "myopic": Head(Eye(12.4, elongation=1.25), Eye(12.4, elongation=1.25)),
    "shrunken": replace(SOUND, right=Eye(12.0, volume_fraction=0.8)),
    "collapsed": replace(SOUND, left=Eye(12.0, volume_fraction=0.45)),
    "both-collapsed": Head(*[Eye(12.0, volume_fraction=0.5)] * 2),
    "both-dented": Head(*[Eye(12.5, dent_mm=6)] * 2),
    "gas": replace(SOUND, left=Eye(12.0, content="gas")),
    "metal": replace(SOUND, right=Eye(12.0, content="metal")),
    "absent": replace(SOUND, right=Eye(present=False)),
}
FLAGS = {
    "sound": [],
    "turned": [],
    "myopic": [],
    "shrunken": ["volumes_differ"],
    "collapsed": ["volumes_differ", "volume_out_of_range"],
    "both-collapsed": ["volume_out_of_range"],
    "both-dented": ["contour_deformed"],
    "gas": ["gas_inside"],
    "metal": ["metal_inside"],
    "absent": ["globe_not_found"],
}


class Moving:
    def hu(self, points):
        return SOUND.hu(points - np.where(points[..., 2:] > 1, [4, 2, 0], 0))


class Ceramic:
    """A ball of the globe's own shape, which a network may well outline."""

    def hu(self, points):
        return np.where(SOUND.globe_distance(points, 0) < -1, 230, SOUND.hu(points))


class Plastic:
    """A cylinder with two water-filled balls as far apart as eyes."""

    def hu(self, points):
        x, y, z = np.moveaxis(points, -1, 0)
        ball = np.sqrt((np.abs(x) - 32) ** 2 + (y + 70) ** 2 + z**2) < 12
        return np.where(ball, 0.0, np.where(np.hypot(x, y + 30) < 75, 120.0, -1000.0))


class Ankle:
    def hu(self, points):
        x, y, _ = np.moveaxis(points, -1, 0)
        bones = np.minimum(np.hypot(x + 8, y + 50) - 20, np.hypot(x - 24, y + 40) - 9)
        skin = np.hypot(x, y + 45) - 45
        return np.select([bones < -3, bones < 0, skin < -5, skin < 0], [150, 1200, 50, -100], -1000)


def field(low, high):
    return {"extent": ((-84, 84), (-110, 20), (low, high))}


@pytest.fixture(scope="module")
def results(orbitd, tmp_path_factory):
    root = tmp_path_factory.mktemp("globes")
    scans = {name: (head, {}) for name, head in HEADS.items()} | {
        "thick": (SOUND, {"step_mm": 5}),
        "too-thick": (SOUND, {"step_mm": 8}),
        "child": (SOUND, {"PatientAge": "012Y"}),
        "cut": (SOUND, field(-8, 40)),
        "one-cut": (replace(SOUND, angles_deg=(0, 12, 0)), field(-14, 40)),
        "gap": (SOUND, {"offsets_mm": [z for z in range(-38, 40, 2) if z != 4]}),
        "moved": (Moving(), {}),
        "proptosis": (replace(SOUND, left=replace(SOUND.left, forward_mm=8)), {}),
        "backwards": (replace(SOUND, angles_deg=(0, 0, 180), shift_mm=(0, -90, 0)), {}),
        "crown": (SOUND, field(35, 100)),
        "ceramic": (Ceramic(), {}),
        "plastic": (Plastic(), {}),
        "ankle": (Ankle(), {}),
    }
    for name, (subject, options) in scans.items():
        write_series(root / "in" / name, subject, **options)
    batch.run(orbitd, root / "in", "--out", root / "out", check=True)
    return {result.source.name: result for result in batch.read_results(root / "out")}


@pytest.mark.parametrize("name", HEADS)
def test_flags_say_what_was_seen(results, name):
    globes = results[name].json["globes"]
    assert (globes["status"], globes["flag_reasons"]) == ("done", FLAGS[name])
    assert globes["flagged"] == bool(FLAGS[name])


@pytest.mark.parametrize("name", [name for name in HEADS if name != "absent"])
def test_volumes_are_the_phantoms_and_the_segments(results, name):
    truth = [HEADS[name].globe_ml(side) for side in (0, 1)]
    assert results[name].volumes == pytest.approx(truth, rel=0.08)
    assert results[name].json["globes"]["igvd_ml"] == pytest.approx(truth[1] - truth[0], abs=0.3)
    segments = results[name].segments()
    drawn = [segments[f"{side} globe"].volume_ml for side in ("Right", "Left")]
    assert drawn == pytest.approx(results[name].volumes, rel=0.01)


def test_what_is_denser_than_any_oil_is_no_globe(results):
    assert results["ceramic"].volumes[0] is None
    assert results["ceramic"].json["globes"]["flag_reasons"] == ["globe_not_found"]


def test_an_absent_globe_has_no_volume_and_the_other_has_its_own(results):
    assert results["absent"].volumes == (None, pytest.approx(SOUND.globe_ml(1), rel=0.08))
    assert results["absent"].json["globes"]["igvd_ml"] is None


@pytest.mark.parametrize("name", ["thick", "child"])
def test_outside_the_cohort_there_is_no_z_score(results, name):
    globes = results[name].json["globes"]
    assert abs(globes["igvd_ml"]) < 0.3 and globes["flagged"] is False
    assert globes["z"] is None and globes["z_reason"] and globes["limit_ml"] > 1


def test_one_cut_globe_leaves_the_other_measured(results):
    globes = results["one-cut"].json["globes"]
    assert (globes["status"], globes["reason"]) == ("failed", "The scan cuts the left globe.")
    assert results["one-cut"].volumes == (pytest.approx(SOUND.globe_ml(0), rel=0.08), None)
    assert globes["igvd_ml"] is None


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("cut", "cuts the right globe"),
        ("gap", "missing through the left globe"),
        ("moved", "moved"),
        ("too-thick", "too coarse"),
        ("backwards", "patient position"),
        ("crown", "No orbits"),
        ("plastic", "No orbits"),
        ("ankle", "No orbits"),
    ],
)
def test_what_cannot_be_measured_has_a_reason_and_no_number(results, name, words):
    assert results[name].json["outcome"] == "skipped"
    assert words in results[name].json["reason"]
    assert results[name].volumes == (None, None)


def test_a_globe_that_is_pushed_forward_is_not_taken_for_a_small_one(results):
    globes = results["proptosis"].json["globes"]
    assert globes["flagged"] is False and abs(globes["igvd_ml"]) < 0.7
