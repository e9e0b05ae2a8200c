"""A phantom under a random orientation, tilt, spacing, order, encoding and rescale."""

import numpy as np
import pytest
from pydicom import uid
from scipy.spatial.transform import Rotation

import batch
import forms
from batch import HEAD
from forms import build

EXTENT = ((-76, 76), (-112, 0), (-46, 46))
ENCODINGS = [
    ([forms.syntax(uid.ImplicitVRLittleEndian)], ()),
    ([forms.syntax(uid.ExplicitVRBigEndian)], ()),
    ([forms.syntax(uid.DeflatedExplicitVRLittleEndian)], ()),
    ([forms.jpeg2000()], ()),
    ([], forms.JPEG_LS),
    ([], forms.JPEG),
    ([], forms.RLE),
]


def random_geometry(random):
    axes = np.eye(3)[random.permutation(3)] * random.choice([-1, 1], (3, 1))
    axes = Rotation.from_rotvec(random.uniform(-12, 12, 3), degrees=True).apply(axes)
    reach = np.abs(axes[2]) @ np.ptp(EXTENT, axis=1) / 2
    # The step changes somewhere near the eyes.
    below, above = random.uniform(1.4, 2, 2)
    seam = random.uniform(-10, 10)
    offsets = [*np.arange(seam, -reach, -below)[:0:-1], *np.arange(seam, reach, above)]
    return {
        "orientation": axes[:2].ravel(),
        "tilt_deg": random.uniform(-25, 25),
        "pixel_mm": tuple(random.uniform(0.8, 1.2, 2)),
        "offsets_mm": offsets,
        "thickness_mm": 2,
    }


def random_scale(random):
    bits, signed = int(random.choice([14, 16])), bool(random.integers(2))

    def change(image):
        factor, offset = random.choice([1, 2, 3]), random.integers(100)
        offset -= 2048 * signed
        forms.store(image, (image.pixel_array.astype(int) + offset) * factor, bits, signed)
        image.RescaleSlope, image.RescaleIntercept = f"{1 / factor:.12f}", str(-1024 - offset)

    return change


def random_form(seed):
    def builder(folder, _):
        random = np.random.default_rng(seed)
        plain = folder.parent.parent / f"plain-{seed}"
        images = batch.scan(plain, extent=EXTENT, seed=seed, **random_geometry(random))
        changes, tool = ENCODINGS[random.integers(len(ENCODINGS))]
        order = random.permutation(len(images))
        build(random_scale(random), *changes, tool=tool)(folder, [images[i] for i in order])

    return builder


@pytest.mark.parametrize(
    "seeds",
    [
        pytest.param([0, 1, 19], id="few"),  # the last hides an orbit from the first look
        pytest.param(range(20), id="many", marks=pytest.mark.long),
    ],
)
def test_any_form_gives_the_same_sides_and_volumes(orbitd, tmp_path, seeds):
    plain = batch.scan(tmp_path / "in" / "clean", extent=EXTENT, step_mm=1.7, thickness_mm=2)
    builders = {str(seed): random_form(seed) for seed in seeds}
    results = batch.analyse(orbitd, tmp_path, builders, plain)
    clean = results.pop("clean")
    assert len(results) == len(seeds)
    for seed, result in results.items():
        assert result.volumes == pytest.approx(clean.volumes, rel=0.02), seed
        # The phantom's rim is unlike a real one, and coronal slices move its volume by about 2%.
        assert result.orbit_volumes == pytest.approx(clean.orbit_volumes, rel=0.03), seed
        segments = result.segments()
        for side, label in enumerate(["Right globe", "Left globe"]):
            assert np.mean(HEAD.globe_distance(segments[label].points, side) < 1) > 0.95, seed
