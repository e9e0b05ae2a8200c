"""The generator that the mass models are tested with gives the truth that it claims."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from training.data.dicom_reader import read_series
from training.data.dicom_writer import write_series
from training.data.images import Image
from training.data.phantom import Head
from training.evaluate.look_alikes import bloody_sinus, thick_muscles
from training.evaluate.mass_kinds import draw_growth
from training.evaluate.mass_truth import truth_of
from training.evaluate.orbit_space import OrbitSpace
from training.evaluate.planted import Growth, plant
from training.evaluate.score_blend import fit

HEAD, SIDE = Head(angles_deg=(8, 0, -5)), 1
NOISE_HU = 10


@pytest.fixture(scope="module")
def series(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phantom")
    write_series(folder, HEAD, noise_hu=NOISE_HU, tilt_deg=10)
    return read_series(folder)


@pytest.fixture(scope="module")
def points(series):
    return series.image().points()


@pytest.fixture(scope="module")
def space(series):
    globe, orbit = HEAD.labels(SIDE)
    parts = {
        name: Image(np.uint8(1) * (distance < 0) * (1 - globe.voxels), globe.affine)
        for name, distance in HEAD.part_distances(globe.points(), SIDE).items()
    }
    return OrbitSpace(series, globe, orbit, "CT", parts)


@pytest.mark.parametrize(
    ("kind", "ml"),
    [
        ("haemangioma", 6),
        ("lymphoma", 9),
        ("infiltrating", 5),
        ("fatty", 4),
        ("along the nerve", 3),
        ("inside the globe", 2),
        ("through bone", 5),
    ],
)
def test_a_mass_has_its_volume_place_density_and_noise(series, points, space, kind, ml):
    rng = np.random.default_rng(len(kind))
    growth = replace(draw_growth(rng, kind, space, volume_ml=ml), spares_nerve=False)
    planted = plant(series, space, rng, growth)
    inside = planted.mask.at(points, 0) > 0.5
    voxel_ml = abs(np.linalg.det(series.image().affine)) / 1000
    assert inside.sum() * voxel_ml == pytest.approx(ml, rel=0.08)
    orbit, globe = (to(points[inside], SIDE) for to in (HEAD.orbit_distance, HEAD.globe_distance))
    # It may follow the globe out of the orbit's entrance.
    assert (np.minimum(orbit, globe).max() > 2) == (kind == "through bone")
    assert (globe.max() < 0) == (kind == "inside the globe")
    core = planted.series.pixels[ndimage.binary_erosion(inside, iterations=2)]
    assert np.median(core) == pytest.approx(growth.tone, abs=4)
    assert np.subtract(*np.quantile(core, (0.84, 0.16))) / 2 == pytest.approx(NOISE_HU, rel=0.4)
    change = np.abs(planted.series.pixels - series.pixels)
    assert change[points[..., 0] < -5].max() == 0
    assert np.quantile(change[(series.pixels > 900) & ~inside], 0.98) < 1


@pytest.mark.parametrize(
    ("growth", "compartment", "touched", "clear"),
    [
        (Growth(0.7, 55, 0, 0, "cone", 17, 0), "intraconal", "optic_nerve", "medial_rectus"),
        (Growth(1, 55, 0, 0.6, "periphery", 6, 45), "extraconal", "wall", "medial_rectus"),
    ],
)
def test_the_truth_tells_where_it_was_planted(series, space, growth, compartment, touched, clear):
    planted = plant(series, space, np.random.default_rng(0), growth)
    names = {"side": "left", "drawn_as": "lymphoma", "enhanced": False}
    truth = truth_of(planted, space, growth, list(space.parts), **names)
    assert truth.compartment == compartment
    assert truth.gaps_mm[touched] < 0.5 and truth.gaps_mm[clear] > 2


def test_look_alikes_change_what_they_name(series, points, space):
    rng, in_orbit = np.random.default_rng(0), HEAD.orbit_distance(points, SIDE) < -1.5
    soft = [(s.pixels[in_orbit] > 0).sum() for s in (series, thick_muscles(series, space, rng))]
    assert soft[1] > 1.2 * soft[0]
    bloody = bloody_sinus(series, space, rng).pixels
    assert ((series.pixels < -900) & (bloody > 0)).sum() > 1000
    assert np.quantile(np.abs(bloody - series.pixels)[in_orbit], 0.99) < 1


def test_the_regression_finds_the_weights_in_the_units_of_its_values():
    rng = np.random.default_rng(0)
    values = rng.normal((10, 0), (4, 0.1), (4000, 2))
    positive = rng.logistic(size=4000) < values @ (0.5, -10) - 4
    bias, weights = fit(values, positive)
    assert (bias, *weights) == pytest.approx((-4, 0.5, -10), rel=0.1)
