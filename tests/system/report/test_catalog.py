"""A structure, a measure and a flag that only rows of the catalogue and a model know of."""

import json
import shutil
import urllib.request
from pathlib import Path

import numpy as np
import pydicom
import pytest
import torch

import batch
import dicom_checks
from node_support import Node, free_port
from training.networks.manifest import write_model
from training.train.recipes import RECIPES

SHIPPED = Path(__file__).resolve().parents[3] / "models"
FLAG = "The right glass bead is long."


class Beads(torch.nn.Module):
    """Gives four labels. Its bead is the shipped model's globe, so that its size is known, and it
    leaves no lens in that place."""

    def __init__(self):
        super().__init__()
        self.globe = torch.jit.load(SHIPPED / "globe" / "model.pt")

    def forward(self, x):
        logits = torch.logit(self.globe(x), 1e-6)
        return torch.cat([-logits, logits, logits - 3, torch.full_like(logits, -9)], 1)


@pytest.fixture(scope="module")
def root(orbitd, tmp_path_factory):
    root = tmp_path_factory.mktemp("catalog")
    shutil.copytree(orbitd.parent, root / "bin")
    for name in ("orbitd", "orbitd-worker"):
        shutil.copy(orbitd.parents[1] / "tests" / f"made-up-{name}", root / "bin" / name)
    (root / "share").symlink_to(orbitd.parents[1] / "share")
    fields = json.loads((SHIPPED / "globe" / "manifest.json").read_text())
    del fields["members"]
    fields |= {"name": "beads", "outputs": ["unheard_of", "bead", "globe", "lens"]}
    write_model(root / "beads", Beads(), RECIPES["globe"].input, fields)
    (root / "config.yaml").write_text("analysis: {models: {others: [beads]}}")
    batch.scan(root / "in")
    return root


@pytest.fixture(scope="module")
def result(root):
    arguments = "--out", root / "out", "--config", root / "config.yaml"
    batch.run(root / "bin" / "orbitd", root / "in", *arguments, check=True)
    return batch.read_results(root / "out")[0]


@pytest.fixture(scope="module")
def plain(root):
    """With the rows, and without the model."""
    batch.run(root / "bin" / "orbitd", root / "in", "--out", root / "plain", check=True)
    return batch.read_results(root / "plain")[0]


def measured(result, measure):
    (found,) = [
        entry
        for entry in result.json["measurements"]
        if (entry["structure"], entry["measure"]) == ("bead", measure)
    ]
    return found


def test_a_model_takes_over_just_the_labels_that_it_gives(result, plain):
    names = [[model["name"] for model in each.json["models"]] for each in (result, plain)]
    assert names[0] == [names[1][0], "beads", *names[1][2:]]
    assert result.orbit_volumes == plain.orbit_volumes
    assert all(a < b for a, b in zip(result.volumes, plain.volumes, strict=True))


def test_json_and_csv_have_them(result, plain):
    volume, span = measured(result, "volume"), measured(result, "span")
    assert (volume["right"], volume["left"]) == pytest.approx(plain.volumes, abs=0.02)
    assert span["unit"] == "mm" and span["right"] == pytest.approx(24.4, abs=1)
    flag = {"code": "bead_long", "side": "right", "structure": "bead", "measure": "span"}
    assert flag | {"text": FLAG} in result.json["flags"] and result.json["flagged"]
    assert "the right glass bead is long" in result.json["summary"]
    (row,) = batch.read_table(result.folder.parent)
    assert float(row["left_bead_ml"]) == volume["left"] and "bead_long" in row["flags"].split()
    assert float(row["bead_span_difference_mm"]) == span["difference"] < -1


def test_without_a_model_they_have_a_reason(plain):
    span = measured(plain, "span")
    assert span["right"] is None and "No model outlines it" in span["reason"]


def test_seg_and_sr_have_them(result):
    volume, report = measured(result, "volume"), result.folder / "sr.dcm"
    assert result.segments()["Left glass bead"].volume_ml == pytest.approx(volume["left"], rel=0.01)
    groups = dicom_checks.read_measurements(report)
    assert groups["Right glass bead"]["Span"] == measured(result, "span")["right"]
    assert groups["Bead differences"]["Span difference"] == measured(result, "span")["difference"]
    assert FLAG in dicom_checks.read_texts(report, "Flag for review")
    assert "Beads differ by maker." in dicom_checks.read_texts(report, "Comment")
    dicom_checks.assert_valid(*result.objects)


def test_the_picture_has_their_outlines_and_rows(result, plain):
    for colour in ((10, 250, 10), (250, 10, 10)):
        for part in (result.cards, result.views, result.tables):
            assert np.all(part == colour, axis=-1).sum() > 20
        assert not np.all(plain.picture == colour, axis=-1).any()


def test_why_and_the_status_page_have_them(root, result, pacs, tmp_path):
    node, port = Node(root / "bin" / "orbitd", tmp_path, pacs), free_port()
    node.settings["analysis"]["models"] = {"others": [str(root / "beads")]}
    node.start(http=f"127.0.0.1:{port}")
    try:
        node.process_study([pydicom.dcmread(path) for path in (root / "in").iterdir()])
        page = urllib.request.urlopen(f"http://127.0.0.1:{port}/").read().decode()
        for text in (page, " ".join(node.command("why").stdout.split())):
            assert f"{FLAG} (span: right {measured(result, 'span')['right']} mm, left" in text
    finally:
        node.stop()
