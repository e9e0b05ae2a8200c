"""Model folders: the shipped ones, damaged ones, the imported one, and training."""

import dataclasses
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import ndimage

import batch
from training.data import prepare
from training.data.dicom_reader import read_series
from training.networks.manifest import read_manifest, write_model
from training.networks.published import import_published, load_published
from training.site.starts import from_folder
from training.train.export import export
from training.train.fit import Schedule, fit
from training.train.recipes import RECIPES, Batching

SHIPPED = Path(__file__).resolve().parents[3] / "models"


def run_with(orbitd, scan, globe_model, out):
    config = out.with_suffix(".yaml")
    config.write_text(json.dumps({"analysis": {"models": {"globe": str(globe_model)}}}))
    return batch.run(orbitd, scan, "--out", out, "--config", config)


def change_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scan")
    batch.scan(folder)
    return folder


def test_shipped_models_are_small_and_say_what_they_have_seen():
    sizes = [file.stat().st_size for file in SHIPPED.glob("*/*.pt")]
    assert len(sizes) == len(RECIPES) and max(sizes) <= 8 << 20 and sum(sizes) <= 25 << 20
    for role in RECIPES:
        manifest = json.loads((SHIPPED / role / "manifest.json").read_text())
        assert "Model-labelled" in manifest["trained_on"]
        assert "No clinical evaluation" in manifest["evaluated_on"]


def test_shipped_models_say_how_they_were_made():
    for role in RECIPES:
        made = read_manifest(SHIPPED / role)["provenance"]
        assert re.fullmatch("[0-9a-f]{40}", made["commit"]) and isinstance(made["seed"], int)
        assert f"train {role} " in made["command"] and made["data"]


def test_the_record_of_its_making_changes_no_result(orbitd, scan, tmp_path):
    changes = {
        "shipped": lambda manifest: None,
        "without": lambda manifest: manifest.pop("provenance"),
        "more": lambda manifest: manifest["provenance"].update(seed=None, unheard_of=[1]),
    }
    results = []
    for name, change in changes.items():
        change_manifest(shutil.copytree(SHIPPED / "globe", tmp_path / name), change)
        assert run_with(orbitd, scan, tmp_path / name, tmp_path / f"out-{name}").returncode == 0
        (result,) = batch.read_results(tmp_path / f"out-{name}")
        results.append([result.json[part] for part in ("models", "measurements", "flags")])
    assert results[0] == results[1] == results[2]


def flip_a_byte(folder):
    data = bytearray((folder / "model.pt").read_bytes())
    data[len(data) // 2] ^= 1
    (folder / "model.pt").write_bytes(data)


DAMAGE = {
    "fails its checksum": flip_a_byte,
    "model.pt": lambda folder: (folder / "model.pt").unlink(),
    "manifest.json:1": lambda folder: (folder / "manifest.json").write_text("{"),
    "format must be 1": lambda folder: change_manifest(folder, lambda m: m.update(format=2)),
    "input.size": lambda f: change_manifest(f, lambda m: m["input"].update(size=[64, 64, 9999])),
    "outputs do not suit this role": lambda folder: change_manifest(
        folder, lambda m: m.update(unexplained_masses=True)
    ),
    "do not suit": lambda folder: shutil.copytree(SHIPPED / "locator", folder, dirs_exist_ok=True),
}


@pytest.mark.parametrize("words", DAMAGE)
def test_a_damaged_model_stops_the_start(orbitd, scan, tmp_path, words):
    folder = shutil.copytree(SHIPPED / "globe", tmp_path / "globe")
    DAMAGE[words](folder)
    finished = run_with(orbitd, scan, folder, tmp_path / "out")
    assert finished.returncode == 1
    assert "the globe model" in finished.stderr and words in finished.stderr


class Blind(torch.nn.Module):
    def forward(self, x):
        return x[:, :1] * 0 - 20


def test_members_decide_by_majority(orbitd, scan, tmp_path):
    folder = shutil.copytree(SHIPPED / "globe", tmp_path / "globe")
    write_model(tmp_path / "blind", Blind(), RECIPES["globe"].input, {})
    shutil.copy(tmp_path / "blind" / "model.pt", folder / "blind.pt")
    (seeing,) = json.loads((folder / "manifest.json").read_text())["members"]
    (blind,) = json.loads((tmp_path / "blind" / "manifest.json").read_text())["members"]
    blind["file"] = "blind.pt"
    flags = []
    for members in ([blind, seeing, seeing], [seeing, blind, blind]):
        change_manifest(folder, lambda m, members=members: m.update(members=members))
        assert run_with(orbitd, scan, folder, tmp_path / "out").returncode == 0
        flags.append(batch.read_results(tmp_path / "out")[0].json["globes"]["flag_reasons"])
    assert "volumes_differ" in flags[0] and flags[1] == ["globe_not_found"]


class Planar(torch.nn.Module):
    """Passes logits through convolutions whose channels come first, which `view` relies on."""

    def __init__(self, network):
        super().__init__()
        self.network = network
        self.register_buffer("kernel", torch.zeros(2, 2, 3, 3, 3))
        self.kernel[:, :, 1, 1, 1] = torch.tensor([[1.0, 0], [0, -1]])

    def forward(self, x):
        logits = self.network(x)
        twice = torch.cat([logits, logits], 1).contiguous()
        parts = torch.nn.functional.conv3d(twice, self.kernel, padding=1).relu().view(-1)
        return (parts[: logits.numel()] - parts[logits.numel() :]).view(logits.shape)


@pytest.mark.parametrize(("halved", "tolerance"), [(True, {"abs": 0.011}), (False, {"rel": 0.005})])
def test_neither_skipped_slices_nor_the_layout_of_channels_change_a_volume(
    orbitd, scan, tmp_path, halved, tolerance
):
    spec = RECIPES["globe"].input
    network = from_folder("globe", SHIPPED / "globe").network(spec)
    assert network.stride > 1 and network.halved
    network.stride, network.halved = 1, halved
    write_model(tmp_path / "whole", Planar(network), spec, {})
    own = json.loads((tmp_path / "whole" / "manifest.json").read_text())
    shipped = json.loads((SHIPPED / "globe" / "manifest.json").read_text())
    (tmp_path / "whole" / "manifest.json").write_text(json.dumps(shipped | own))
    volumes = []
    for folder in (SHIPPED / "globe", tmp_path / "whole"):
        assert run_with(orbitd, scan, folder, tmp_path / "out").returncode == 0
        volumes.append(batch.read_results(tmp_path / "out")[0].volumes)
    assert min(volumes[0]) > 3 and volumes[0] == pytest.approx(volumes[1], **tolerance)


class Doubting(torch.nn.Module):
    """Gives NaN unless each kind of convolution is the same with a kernel that is no constant,
    which the node leaves to libtorch."""

    def __init__(self, tolerance):
        super().__init__()
        self.tolerance = tolerance
        options = [{}, {"bias": False}, {"stride": 2}, {"padding": 0}, {"dilation": 2}]
        options += [{"kernel_size": 5}, {"out_channels": 7}, {"in_channels": 1}]
        usual = {"in_channels": 3, "out_channels": 9, "kernel_size": 3, "padding": 1}
        self.flat = torch.nn.ModuleList(torch.nn.Conv2d(**usual | each) for each in options)
        options += [{"kernel_size": (1, 3, 3)}, {"padding": (0, 1, 1)}, {"stride": (2, 1, 1)}]
        self.solid = torch.nn.ModuleList(torch.nn.Conv3d(**usual | each) for each in options)

    def forward(self, x):
        part = torch.cat([x, 1 - x])[:, :, 10:30:2, 5:24, 20:41].sin()
        zero, worst = part.min() * 0, part.min() * 0
        for flat in self.flat:
            given = part[:, : flat.in_channels, 3]
            plain = flat._conv_forward(given, flat.weight + zero, flat.bias)
            worst = worst.maximum((flat(given) - plain).abs().max())
        for solid in self.solid:
            given = part[:, : solid.in_channels]
            plain = solid._conv_forward(given, solid.weight + zero, solid.bias)
            worst = worst.maximum((solid(given).relu() - plain.relu()).abs().max())
        return x[:, :1] * 0 - 20 + (self.tolerance - worst).sqrt()


class Dilating(torch.nn.Module):
    """Gives NaN unless a sum of zeros is exactly zero."""

    def __init__(self):
        super().__init__()
        self.sum = torch.nn.Conv3d(8, 8, 3, padding=1, bias=False)
        torch.nn.init.ones_(self.sum.weight)

    def forward(self, x):
        mask = (x[:, :1] > 0.5).float().repeat(1, 8, 1, 1, 1)
        wrong = (self.sum(mask) > 0) != (torch.max_pool3d(mask, 3, 1, 1) > 0)
        return x[:, :1] * 0 - 20 + (-wrong.sum()).sqrt()


@pytest.mark.parametrize(
    ("network", "bfloat16", "status"),
    [
        (lambda: Doubting(0.05 if torch.cpu._is_avx512_bf16_supported() else 1e-4), True, 0),
        (lambda: Doubting(-1.0), True, 1),
        (Dilating, False, 0),
    ],
    ids=["to within rounding", "a difference would show", "whole numbers exactly"],
)
def test_a_convolution_gives_what_libtorch_gives(orbitd, scan, tmp_path, network, bfloat16, status):
    torch.manual_seed(0)
    fields = json.loads((SHIPPED / "globe" / "manifest.json").read_text()) | {"bfloat16": bfloat16}
    write_model(tmp_path / "model", network(), RECIPES["globe"].input, fields)
    done = run_with(orbitd, scan, tmp_path / "model", tmp_path / "out")
    assert done.returncode == status, done.stderr


def test_the_imported_network_gives_what_it_gives_on_whole_slices(orbitd, data, tmp_path):
    keras, folder = data / "published" / "MRes_UNET2D.h5", data / "ct" / "medimodel" / "dicom"
    import_published(keras, tmp_path / "published")
    assert run_with(orbitd, folder, tmp_path / "published", tmp_path / "out").returncode == 0
    (result,) = batch.read_results(tmp_path / "out")

    series, network = read_series(folder), load_published(keras)
    slices = torch.from_numpy(np.clip((series.pixels[8:30] + 50) / 200, 0, 1))
    mask = torch.cat([network(image[None, None])[0] > 0 for image in slices]).numpy()
    parts, _ = ndimage.label(mask)
    voxel_ml = series.image().spacing.prod() / 1000
    expected = np.sort(np.bincount(parts.ravel())[1:])[-2:] * voxel_ml
    assert expected.min() > 7 and result.json["globes"]["flagged"] is False
    assert sorted(result.volumes) == pytest.approx(expected, rel=0.01)
    assert "umapathy-2020-globe" in [model["name"] for model in result.json["models"]]


def test_training_is_seeded_and_gives_a_folder_that_the_node_loads(orbitd, scan, tmp_path):
    sources = [prepare.from_phantom(0)]
    recipe = dataclasses.replace(
        RECIPES["globe"], batching=dict.fromkeys(("cpu", "cuda"), Batching(1, 1, 1, 8))
    )
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        fit(recipe, sources, Schedule(3, np.inf, 1e-3, seed), tmp_path / f"{name}.pt", None)
        export("globe", tmp_path / f"{name}.pt", tmp_path / name)
    first, again, other = (
        torch.jit.load(tmp_path / name / "model.pt").state_dict()
        for name in ("first", "again", "other")
    )
    assert all(torch.equal(first[key], again[key]) for key in first)
    assert not any(torch.equal(first[key], other[key]) for key in first)
    assert run_with(orbitd, scan, tmp_path / "first", tmp_path / "out").returncode == 0
