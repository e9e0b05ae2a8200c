"""What the network of the whole orbit learns from, on a phantom."""

from dataclasses import replace

import pytest
import torch

from training.data import prepare
from training.data.sources import PARTS, with_parts
from training.labels import parts
from training.simulate import pushes, tumours
from training.simulate.bank import Bank
from training.simulate.draw import Draw, length
from training.simulate.eyes import Eyes
from training.simulate.parts import read_parts
from training.train import fit
from training.train.losses import anatomy_loss
from training.train.recipes import RECIPES, Batching

RECIPE = RECIPES["anatomy"]
COARSE = replace(RECIPE.input, size=(32, 40, 32), spacing_mm=2.0)


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    (folder / "scans.csv").write_text("folder,head,globe_label,orbit_label\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parts, "PHANTOMS", 1)
        parts.prepare_parts(folder, folder)
    return with_parts([replace(prepare.from_phantom(0), made_from=prepare.digest(0))], folder)


@pytest.fixture
def draw():
    torch.manual_seed(0)
    return Draw(1, COARSE.size, COARSE.spacing_mm, "cpu")


def test_each_part_lies_on_its_own_tissue_on_either_side(sources, draw):
    bank = Bank(sources, "CT", "cpu", 0)
    for _ in range(6):
        eyes = Eyes(bank, draw, COARSE)
        shares = dict(zip(PARTS, read_parts(eyes.parts, eyes.points).unbind(-1), strict=True))
        for name, hu in (("fat", -95), ("medial_rectus", 52), ("optic_nerve", 33), ("lens", 100)):
            assert eyes.intact.image[shares[name] > 0.9].median() == pytest.approx(hu, abs=20), name
        nasal = [
            eyes.points[shares[f"{m}_rectus"] > 0.5][:, 0].mean() for m in ("medial", "lateral")
        ]
        assert nasal[0] > nasal[1] + 10


def test_a_pushed_globe_keeps_its_size_and_the_bone_stays(sources, draw):
    bank = Bank(sources, "CT", "cpu", 0)
    for _ in range(10):
        shift = pushes.plan_shift(draw, 1)
        eyes = Eyes(bank, draw, COARSE, shift)
        source = pushes.resize_parts(eyes, pushes.move_globe(eyes, eyes.points, shift), 1)
        pushed, expected = (
            eyes.patch(source)[0].globe < 0,
            eyes.patch(eyes.points - shift)[0].globe < 0,
        )
        assert pushed.sum() / expected.sum() == pytest.approx(1, abs=0.08)
        wall = (
            (eyes.intact.orbit > 0) & (eyes.points[..., 1] > 16) & (draw.points.abs() < 28).all(-1)
        )
        assert length(source - eyes.points)[wall].max() < 0.1


@pytest.mark.parametrize("modality", ["CT", "MR"])
@pytest.mark.parametrize("site", tumours.SITES)
def test_a_mass_lies_at_its_site_and_shows(sources, draw, monkeypatch, site, modality):
    monkeypatch.setattr(tumours, "SITES", {site: 1.0})
    bank = Bank(sources, modality, "cpu", 0)
    for _ in range(4):
        eyes = Eyes(bank, draw.coarser, COARSE)
        tumour = tumours.plan(eyes)
        patch, _ = eyes.patch(draw.enlarged(tumour.growth.source))
        image, distance = tumours.paint(eyes, draw, tumour, patch)
        mass = distance < 0
        assert (mass & (patch.orbit < 0)).any() or site == "globe"
        assert mass.any() and ((patch.globe[mass] < 0) == (site == "globe")).all()
        assert (image - patch.image)[mass].abs().mean() > (10 if modality == "CT" else 0.05)
        assert torch.equal(image[distance > 8], patch.image[distance > 8])


def test_samples_are_seeded_and_hold_shares(sources):
    recipe = replace(RECIPE, input=COARSE, batching={"cpu": Batching(1, 8, 1, 16, ahead=True)})
    (inputs, truth), again = (next(fit._batches(recipe, sources, "cpu", 3)) for _ in range(2))
    assert torch.equal(inputs, again[0]) and torch.equal(truth, again[1])
    assert truth.shape[1] == len(RECIPE.outputs) and inputs.min() >= 0 and inputs.max() <= 1
    assert truth.flatten(2)[..., 1:].min() >= 0 and truth.max() <= 1
    before, after = truth[:, 1].flatten(1).chunk(2)
    assert len(before) == 16 and 8 <= (before == after).all(1).sum() < 16, (
        "only a fracture moves it"
    )
    assert (truth[:, :2, 0, 0, 0] >= 0).all() and (truth[:, 2:, 0, 0, 0] < 0).any()


def test_the_loss_weighs_what_a_change_does_and_passes_over_unknown_labels():
    def slope(logits, truth):
        anatomy_loss(logits.requires_grad_(), truth).backward()
        return logits.grad

    logits, truth = torch.zeros(2, 2, len(RECIPE.outputs), 3, 4, 5)
    alike = slope(logits.clone(), truth)
    assert (alike > 0).all()
    logits[0, 0], truth[1, 4, 0, 0, 0] = -30, -1
    unlike = slope(logits, truth)
    assert (unlike[1, 0] > 2 * alike[1, 0]).all() and (unlike[1, 4] == 0).all()
    assert torch.equal(unlike[0, 1:], alike[0, 1:])
    assert unlike[0, 0].abs().max() < 1e-9, "a sure and right voxel is not pushed any further"


def test_every_branch_stays_on_the_device_and_never_waits_for_it(sources, monkeypatch):
    """PyTorch's meta device refuses a tensor of the CPU, and has no values to look at."""
    happens = Draw.happens
    monkeypatch.setattr(Draw, "happens", lambda draw, _: happens(draw, 0.45))
    recipe = replace(RECIPE, batching={"meta": Batching(2, 4, 1, 1)})
    inputs, truth = next(fit._batches(recipe, sources, "meta", 0))
    assert inputs.is_meta and truth.is_meta and len(inputs) == len(truth) == 2
