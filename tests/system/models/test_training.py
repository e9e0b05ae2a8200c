"""`python -m training train` on a folder of small scans."""

import contextlib
import dataclasses
import io
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch

import site_support
import small_models
from training.__main__ import main
from training.data import digests, prepare
from training.data.images import Image, read_nifti
from training.data.phantom import Eye, Head
from training.networks.manifest import SHIPPED, read_manifest, read_weights
from training.networks.unets import UNet3D
from training.train import export, fit, offline, provenance
from training.train.recipes import RECIPES, Batching
from training.train.stages import STAGES

GRID = site_support.grid((-72, -102, -30), np.eye(3) * 3, (21, 32, 49))


def add_head(data, name, radius_mm):
    head, points, folder = Head(Eye(radius_mm), Eye(radius_mm)), GRID.points(), data / "ct" / name
    site_support.write_nifti(folder / "image.nii.gz", Image(head.hu(points), GRID.affine), np.int16)
    for structure, distance in (("globe", head.globe_distance), ("orbit", head.orbit_distance)):
        labels = sum((side + 1) * (distance(points, side) < 0) for side in (0, 1))
        site_support.write_nifti(folder / f"{structure}.nii.gz", Image(labels, GRID.affine))
    with open(data / "scans.csv", "a") as table:
        print(f"ct/{name},{name},good,good", file=table)


@pytest.fixture
def train(tmp_path, monkeypatch):
    """Runs the command on two heads, with networks and crops that take no time."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(prepare, "PHANTOMS", 0)
    monkeypatch.setattr(prepare, "WITHOUT_ORBITS", {})
    monkeypatch.setattr(prepare, "DISTANCE_MM", 3.0)
    for role in ("orbit", "mass"):
        outputs = len(RECIPES[role].outputs)
        small = {
            "input": small_models.coarse_input(role, 8, 6.0),
            "network": lambda spec, outputs=outputs: UNet3D(spec.channels, (8, 8), outputs),
            "batching": dict.fromkeys(("cpu", "cuda"), Batching(1, 1, 2, 2)),
            "steps": 2,
        }
        monkeypatch.setitem(RECIPES, role, dataclasses.replace(RECIPES[role], **small))
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "scans.csv").write_text("folder,head,globe_label,orbit_label\n")
    add_head(tmp_path / "data", "one", 12)
    add_head(tmp_path / "data", "two", 13)

    def command(*words):
        with contextlib.redirect_stdout(io.StringIO()) as output:
            main(["train", *words, "--data", "data", "--work", "work"])
        return output.getvalue()

    return command


@pytest.fixture(scope="module")
def phantom():
    return prepare.from_phantom(0)


def correct_a_label(data):
    labels = read_nifti(data / "ct/two/orbit.nii.gz")
    labels.voxels = np.roll(labels.voxels, 1, 0)
    site_support.write_nifti(data / "ct/two/orbit.nii.gz", labels)


def withdraw_a_patient(data):
    rows = (data / "scans.csv").read_text()
    (data / "scans.csv").write_text(rows.replace("ct/one,one,good,good\n", ""))


def test_the_weights_follow_the_data_and_the_settings(train, tmp_path, monkeypatch):
    every_head = dict.fromkeys(("cpu", "cuda"), Batching(8, 1, 1, 8))  # one draw may miss a head
    monkeypatch.setitem(
        RECIPES, "orbit", dataclasses.replace(RECIPES["orbit"], batching=every_head)
    )

    def models():
        files = [tmp_path / f"work/models/{s}/orbit/manifest.json" for s in ("held-out", "all")]
        return [json.loads(file.read_text()) for file in files]

    train("orbit")
    first, said = models(), train("orbit")
    assert models() == first and "preparing" not in said and "from step 0" not in said
    for change, words, prepared, heads in (
        (correct_a_label, [], 1, ["one", "two"]),
        (lambda data: add_head(data, "three", 11), [], 1, ["one", "three", "two"]),
        (withdraw_a_patient, [], 0, ["three", "two"]),
        (lambda data: None, ["--steps", "4"], 0, ["three", "two"]),
    ):
        before = models()
        change(tmp_path / "data")
        assert train("orbit", *words).count("preparing") == prepared
        for old, new in zip(before, models(), strict=True):
            assert new["version"] != old["version"] and new["training"]["heads"] == heads
            assert (new["provenance"]["data"] == old["provenance"]["data"]) == bool(words)
        assert len(list(tmp_path.glob("work/sources/*"))) == len(heads)


def test_a_manifest_gives_the_command_that_makes_the_same_weights(train, monkeypatch):
    monkeypatch.setattr(fit, "commit", lambda: "abc")
    train("orbit", "--seed", "7", "--rate", "0.001")
    manifests = [read_manifest(Path("work/models", stage, "orbit")) for stage in STAGES]
    for stage, seed, manifest in zip(STAGES, (7, 8), manifests, strict=True):
        made = manifest["provenance"]
        assert (made["commit"], made["seed"]) == ("abc", seed)
        assert made["data"] == digests.digest(*sorted(prepare.list_makers(Path("data"))))
        words = made["command"].replace("DATA", "data").split()
        assert words[:3] == ["python", "-m", "training"]
        main([*words[3:], "--work", "again"])
        assert read_manifest(Path("again/models", stage, "orbit")) == manifest


def test_what_a_checkpoint_does_not_know_is_not_made_up(train, monkeypatch):
    """A closed server knows no commit, and a checkpoint may hold no record at all."""

    def exported():
        main(["export", "orbit", str(checkpoint), "model"])
        return read_manifest(Path("model"))["provenance"]

    monkeypatch.setattr(fit, "commit", lambda: None)
    monkeypatch.setattr(export, "commit", lambda: "here")
    train("orbit", "--stage", "held-out")
    checkpoint = Path("work/checkpoints/held-out/orbit.pt")
    assert exported()["commit"] == "here"
    state = torch.load(checkpoint)
    state["origin"]["code"] = "other"
    del state["provenance"]
    torch.save(state, checkpoint)
    assert exported() == dict.fromkeys(("commit", "seed", "command", "data"))


def test_the_commit_is_that_of_the_tree_and_says_if_it_was_changed(tmp_path, monkeypatch):
    def git(*words):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *words]
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    (tmp_path / "models").mkdir()
    monkeypatch.setattr(provenance, "MODELS", tmp_path / "models")
    assert provenance.commit() is None
    (tmp_path / "file").write_text("first")
    for words in (["init"], ["add", "file"], ["commit", "-m", "first"], ["tag", "-am", "v", "v1"]):
        git(*words)
    assert provenance.commit() == git("rev-parse", "HEAD")
    (tmp_path / "file").write_text("changed")
    assert provenance.commit() == git("rev-parse", "HEAD") + "-dirty"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_export_shifts_a_mass_model_only_when_asked(train):
    train("orbit", "mass", "--stage", "held-out")
    checkpoint, recipe = "work/checkpoints/held-out/mass.pt", RECIPES["mass"]
    network, inputs = recipe.network(recipe.input).eval(), torch.rand(1, 4, 8, 8, 8)
    network.load_state_dict(torch.load(checkpoint)["network"])
    main(["export", "mass", checkpoint, "plain"])
    main(["export", "mass", checkpoint, "asked", "--shift", "0.3"])
    for folder, shift in (("work/models/held-out/mass", 0), ("plain", 0), ("asked", 0.3)):
        logits = torch.jit.load(f"{folder}/model.pt")(inputs).logit()
        assert torch.allclose(logits, network(inputs) + shift, atol=1e-3)
        assert read_manifest(Path(folder)).get("logit_shift", 0) == shift
    with pytest.raises(SystemExit, match="mass model only"):
        main(["export", "orbit", "work/checkpoints/held-out/orbit.pt", "other", "--shift", "1"])


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("role", ["anatomy", "globe", "mass"])
def test_a_shipped_model_reopens_as_itself(tmp_path, role):
    shipped, checkpoint, again = SHIPPED / role, tmp_path / "reopened.pt", tmp_path / "again"
    main(["reopen", role, str(shipped), str(checkpoint)])
    shift = read_manifest(shipped).get("logit_shift", 0)
    main(["export", role, str(checkpoint), str(again), "--shift", str(shift)])
    assert read_manifest(again)["training"] == read_manifest(shipped)["training"]
    torch.testing.assert_close(read_weights(again), read_weights(shipped))
    with pytest.raises(SystemExit, match=f"holds orbitd-orbit, and not orbitd-{role}"):
        main(["reopen", role, str(SHIPPED / "orbit"), str(checkpoint)])


def test_training_goes_on_from_a_reopened_model_with_its_statistics(train):
    train("orbit", "--stage", "held-out")
    main(["reopen", "orbit", "work/models/held-out/orbit", "start/orbit.pt"])
    shutil.rmtree("work/checkpoints")
    train("orbit", "--stage", "all", "--start", "start")
    before, after = (torch.load(f"{at}/orbit.pt") for at in ("start", "work/checkpoints/all"))
    assert after["samples"] > before["samples"]
    for name, values in before["network"].items():
        assert torch.equal(values, after["network"][name]) == ("running" in name or "num" in name)


def test_nothing_begins_with_the_weights_of_other_data(train, tmp_path):
    train("mass", "orbit", "--stage", "held-out")
    correct_a_label(tmp_path / "data")
    for words in (["mass"], ["orbit", "--stage", "all"]):
        with pytest.raises(SystemExit, match="first train the held-out stage of orbit"):
            train(*words)
    train("orbit", "mass", "--stage", "held-out")
    train("orbit", "--stage", "held-out", "--seed", "1")
    assert "a change of starting weights" in train("mass", "--stage", "held-out")


def test_only_code_that_they_come_from_outdates_sources_and_weights(train, tmp_path, monkeypatch):
    copy = shutil.copytree(digests.MODELS / "training", tmp_path / "models" / "training")
    monkeypatch.setattr(digests, "MODELS", copy.parent)
    train("orbit", "--stage", "held-out")
    changes = ("evaluate/tables", 0, 0), ("simulate/fractures", 0, 1), ("data/prepare", 2, 0)
    for name, prepared, trained in changes:
        with open(copy / f"{name}.py", "a") as file:
            print("CHANGED = True", file=file)
        said = train("orbit", "--stage", "held-out")
        assert (said.count("preparing"), said.count("from step 0")) == (prepared, trained)


def visit(out, *words):
    """As on a closed server, to which only the sources and what came back are taken."""
    shutil.rmtree("server", ignore_errors=True)
    shutil.copytree("work/sources", "server/sources")
    Path(out).mkdir(exist_ok=True)
    shutil.copytree(out, "server", dirs_exist_ok=True)
    offline.main(["--out", out, "orbit", "--work", "server", *words])
    return {path.parent.name: torch.load(path) for path in Path(out).rglob("*.pt")}


def test_a_checkpoint_travels_until_its_training_ends(train, capsys):
    prepare.prepare(Path("data"), Path("work/sources"))
    assert visit("out", "--minutes", "0")["held-out"]["step"] == 1
    size = Path("out/checkpoints/held-out/orbit.pt").stat().st_size
    assert size <= fit.checkpoint_size(RECIPES["orbit"])
    assert [state["progress"] for state in visit("out").values()] == [1, 1]
    assert "orbit: from step 1" in capsys.readouterr().out

    shutil.copytree("out", "work", dirs_exist_ok=True)
    assert "from step 0" not in train("orbit")
    main(["export", "orbit", "out/checkpoints/all/orbit.pt", "model"])
    assert (
        Path("model/model.pt").read_bytes() == Path("work/models/all/orbit/model.pt").read_bytes()
    )


def test_no_checkpoint_is_begun_that_could_not_travel(train, monkeypatch):
    prepare.prepare(Path("data"), Path("work/sources"))
    monkeypatch.setattr(offline, "tree_size", lambda: 1 << 20)
    needed = (1 << 20) + offline.size_of(Path("work/sources"))
    needed += fit.checkpoint_size(RECIPES["orbit"])
    for out, limit, value in (("few", "MOST_FILES_OUT", 1), ("tight", "MOST_IN", needed + 100)):
        with monkeypatch.context() as patch:
            patch.setattr(offline, limit, value)
            assert visit(out).keys() == {"held-out"}
    monkeypatch.setattr(offline, "MOST_FILE_SIZE_OUT", 1000)
    with pytest.raises(SystemExit, match="would take"):
        visit("large")


@pytest.mark.parametrize("role", [role for role in RECIPES if not RECIPES[role].whole_orbit])
def test_the_simulation_stays_on_the_device_and_never_waits_for_it(role, phantom):
    """PyTorch's meta device refuses a tensor of the CPU, and has no values to look at."""
    recipe = dataclasses.replace(RECIPES[role], batching={"meta": Batching(2, 1, 1, 2)})
    inputs, truth = next(fit._batches(recipe, [phantom], "meta", 0))
    assert inputs.is_meta and truth.is_meta and len(inputs) == len(truth) == 2
