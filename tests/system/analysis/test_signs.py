"""The flags of the eye and the orbit, on phantoms with the shipped models."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import batch
from training.data.dicom_writer import write_series
from training.data.phantom import EYE_Y, LENS, VITREOUS, Eye, Head, Mass

SOUND = Head(Eye(12.0), Eye(12.0))


@dataclass
class Painted:
    """Ellipsoids, each as its offset from the left eye, its radii and its density."""

    solids: list
    moves: bool = False

    def hu(self, points):
        points = points - np.where(self.moves & (points[..., 2:] > 1), [4, 2, 0], 0)
        values = SOUND.hu(points)
        for offset, radii, hu in self.solids:
            inside = np.linalg.norm((points - (32, EYE_Y, 0) - offset) / radii, axis=-1) < 1
            values[inside] = hu
        return values


NO_LENS = ((0, -7, 0), (5.5, 3, 5.5), VITREOUS)
PELLET_AND_GAS = [((1, 18, -4), 2, 3000), ((-61, 18, -4), 2.5, -1000)]
BOTH = {("foreign_body_in_orbit", "left"), ("gas_in_orbit", "right")}
CASES = {
    "pellet and gas": (Painted(PELLET_AND_GAS), BOTH),
    "moved": (Painted(PELLET_AND_GAS, moves=True), BOTH),
    "fallen lens": (
        Painted([NO_LENS, ((0, 8, 0), (4.4, 2, 4.4), LENS)]),
        {("lens_displaced", "left")},
    ),
    "no lens": (Painted([NO_LENS]), set()),
    "clot or tumour": (
        Painted([((0, 6, 0), (7, 4, 7), 65)]),
        {("dense_inside", "left"), ("mass_found", "left")},
    ),
    "mass in the cone": (
        replace(SOUND, right=Eye(12.0, masses=(Mass(),))),
        {("mass_found", "right")},
    ),
    "proptosis": (
        replace(SOUND, right=Eye(12.0, forward_mm=10)),
        {("protrusion_differs", "right")},
    ),
}


@pytest.fixture(scope="module")
def results(orbitd, tmp_path_factory):
    root = tmp_path_factory.mktemp("signs")
    for name, (subject, _) in CASES.items():
        write_series(root / "in" / name, subject)
    batch.run(orbitd, root / "in", "--out", root / "out", check=True)
    return {result.source.name: result.json for result in batch.read_results(root / "out")}


@pytest.mark.parametrize("name", CASES)
def test_each_sign_is_flagged_on_its_side(results, name):
    assert {(flag["code"], flag["side"]) for flag in results[name]["flags"]} == CASES[name][1]


def test_a_move_withholds_the_volumes_and_not_the_findings(results):
    assert results["moved"]["flagged"] and results["moved"]["globes"]["left_ml"] is None


def test_a_lens_that_is_not_seen_is_a_note(results):
    noted = [name for name in CASES if any("No natural lens" in n for n in results[name]["notes"])]
    assert noted == ["no lens"]
