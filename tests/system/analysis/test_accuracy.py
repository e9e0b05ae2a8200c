"""The targets for the globes and the orbits, on real heads."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import batch
from training.data.scans import list_labelled
from training.evaluate import globe_trials
from training.evaluate.alterations import face_of
from training.evaluate.command import model_folders, unseen
from training.evaluate.edit_trials import BLOW_OUT_ML, edited, left_ml
from training.evaluate.edits import Eye
from training.evaluate.globe_trials import measure_globes, scaled_name, scaling_error
from training.evaluate.runs import Program
from training.evaluate.sign_edits import pushed

ROOT = Path(__file__).resolve().parents[3]


def assert_targets(measured):
    globes = {name: outcome.result["globes"] for name, outcome in measured.outcomes.items()}
    for name in globe_trials.INTACT:
        assert globes[name]["igvd_ml"] is not None and not globes[name]["flagged"], name
    assert abs(globes["as it is"]["igvd_ml"] + globes["mirrored"]["igvd_ml"]) <= 0.15
    for share, tolerance in zip(globe_trials.SHARES, (0.2, 0.4), strict=True):
        scaled = measured.outcomes[scaled_name(share, drag=True)]
        truth, error = scaling_error(measured.outcomes["as it is"], scaled, share)
        assert abs(error) <= tolerance
        assert abs(truth) < 1.3 or scaled.result["globes"]["flagged"]
    for name in globe_trials.MUST_FLAG:
        assert globes[name]["flagged"], name
    for name in globe_trials.MOVES:
        assert not globes[name]["flagged"] or globes[name]["igvd_ml"] is None, name
    for name in globes.keys() & globe_trials.MUST_REFUSE:
        assert globes[name]["igvd_ml"] is None and globes[name]["reason"], name


def test_the_shipped_models_meet_the_targets_on_a_real_head(orbitd, data):
    """A guard against regressions, not a measure of accuracy: the models have seen this head."""
    (scan,) = [scan for scan in list_labelled(data) if scan.name == "onko-hn"]
    measured = measure_globes(scan, Program(orbitd, {}))
    assert min(measured.dice) >= 0.95
    assert_targets(measured)


def test_disease_and_treatment_raise_their_flags_and_move_little_else(orbitd, data):
    """The limit for the globe is a guard at the measured figure; the aim is 0.2 mL."""
    (scan,) = [scan for scan in list_labelled(data) if scan.name == "medimodel"]
    outcomes = Program(orbitd, {}).analyse(edited(scan))
    intact = outcomes.pop("as it is")
    assert "glare of eye shields" in outcomes.pop("strong shields").result["reason"]
    shielded = outcomes.pop("shields")
    assert np.isnan(shielded.values("globe", "density")).all() and not shielded.result["flags"]
    assert not abs(left_ml(shielded, "globe") - left_ml(intact, "globe")) > 0.35
    for name, outcome in outcomes.items():
        globe, orbit = (left_ml(outcome, s) - left_ml(intact, s) for s in ("globe", "orbit"))
        flags = {flag["code"] for flag in outcome.result["flags"] if flag["structure"] == "globe"}
        if name.startswith("implant"):
            assert flags, name
            continue
        assert flags == ({"dense_inside"} if name in ("blood", "silicone oil") else set()), name
        assert abs(globe) <= 0.35, name
        assert abs(orbit - BLOW_OUT_ML * name.startswith("blow-out")) <= 0.3, name


def test_an_eye_that_is_pushed_far_on_mri_leaves_the_rims_in_place(orbitd, data):
    (scan,) = [scan for scan in list_labelled(data) if scan.name == "ixi039"]
    series = face_of(scan, "orbit", 5, 70)
    eye = Eye(series, scan.label("globe")[1], scan.label("orbit")[1])
    outcomes = Program(orbitd, {}).analyse({0: series, 11: pushed(eye, 11)}.items(), "MR")
    before, after = (outcome.values("globe", "protrusion") for outcome in outcomes.values())
    assert after - before == pytest.approx([0, 11], abs=1.5)


def test_a_chest_has_no_orbits(orbitd, data, tmp_path):
    batch.run(orbitd, data / "no-orbits" / "ct-chest", "--out", tmp_path, check=True)
    (result,) = batch.read_results(tmp_path)
    assert result.json["outcome"] == "skipped" and "No orbits" in result.json["reason"]


@pytest.mark.long
def test_models_trained_without_the_test_heads_meet_the_targets_on_them(orbitd, data):
    """Training takes over an hour on a CPU, unless `make train` has left its checkpoints."""
    work = orbitd.parents[1] / "training"
    train = ["-m", "training", "train", "--stage", "held-out", "--data", data, "--work", work]
    subprocess.run([sys.executable, *train], cwd=ROOT / "models", check=True)
    folders = model_folders(work / "models" / "held-out")
    ours = [measure_globes(scan, Program(orbitd, folders)) for scan in unseen(data, folders, "CT")]
    dice = [measured.dice for measured in ours if measured.thickness <= 3]
    assert np.mean(dice) >= 0.95 and np.min(dice) >= 0.90
    for measured in ours:
        assert_targets(measured)
