"""Each flag's view shows it, however many there are. The findings are made up."""

import numpy as np
import pytest
from scipy import ndimage

import dicom_checks
import made_up
from training.data.dicom_writer import write_series
from training.data.phantom import Head

YELLOW, PER_MM, MIDDLE = (255, 221, 51), 4, np.array([0, -56, 0])
PELLET = np.array([26, -50, 8])
METAL = {"code": "metal_inside", "side": "left", "point": PELLET.tolist()}
NINE = [
    {"code": code, "side": side, "point": [x, -70, z]}
    for code, z in (("gas_inside", -4), ("metal_inside", 0), ("dense_inside", 4))
    for side, x, z in (("right", -32, z), ("left", 32, z + 3), ("left", 30, z - 3))
]
CASES = {
    "none": [],
    "pellet": [METAL],
    "line": [{"code": "contour_deformed", "side": "right", "line": [[-10, -60, 0], [15, -60, 0]]}],
    "one_cut": [{"code": "contour_deformed", "side": side} for side in ("right", "left")],
    "nine": NINE,
}


class Shot(Head):
    def hu(self, points):
        return np.where(np.linalg.norm(points - PELLET, axis=-1) < 2.5, 3000, super().hu(points))


@pytest.fixture(scope="module")
def results(orbitd, tmp_path_factory):
    root = tmp_path_factory.mktemp("picture")
    files = write_series(root / "in", Shot(), extent=((-60, 60), (-90, -20), (-16, 16)))
    cases = {name: {"files": files, "flags": flags} for name, flags in CASES.items()}
    return made_up.write(orbitd, root, cases)


def mm_from_middle(view, pixels):
    """Across, then down."""
    return ((np.argwhere(pixels) + 0.5 - np.array(view.shape[:2]) / 2) / PER_MM)[:, ::-1]


def yellow(view):
    return np.abs(view - YELLOW).max(axis=-1) < 60


def test_both_views_cut_through_the_point_in_a_window_that_tells_metal_from_bone(results):
    cards = results["pellet"].cards[:288]
    axial, coronal = cards[:, :500], cards[:, 506:756]
    for view, expected in (
        (axial, (PELLET - MIDDLE)[:2]),
        (coronal, (PELLET[0] - made_up.EYES[1][0], -PELLET[2])),
    ):
        white = ndimage.binary_erosion((view == 255).all(axis=-1), iterations=3)
        assert mm_from_middle(view, white).mean(axis=0) == pytest.approx(expected, abs=0.5)
        nearest = np.linalg.norm(mm_from_middle(view, yellow(view)) - expected, axis=1).min()
        assert 2.5 < nearest < 4.5, "the arrow points at it, and does not hide it"


def test_the_letter_of_the_flagged_side_is_marked(results):
    for name, marked in (("pellet", [False, True]), ("line", [True, False])):
        top = yellow(results[name].cards[:32, :500])
        assert [top[:, :32].any(), top[:, -32:].any()] == marked


def test_a_measured_line_is_drawn_to_scale(results):
    view = results["line"].cards[:288, :500]
    drawn = mm_from_middle(view, yellow(view))
    across, down = drawn[(np.abs(drawn[:, 0]) < 18)].T
    assert (across.min(), across.max(), down.mean()) == pytest.approx((-10, 15, -4), abs=0.5)


def test_flags_that_one_cut_shows_share_it(results):
    assert len(results["one_cut"].cards) == len(results["pellet"].cards)
    assert (results["one_cut"].cards[200:, 770:] == 0).all()


def test_nine_flags_each_have_an_arrow_and_are_named_in_a_picture_that_fits_a_monitor(results):
    result = results["nine"]
    blobs, _ = ndimage.label(yellow(result.cards), np.ones((3, 3)))
    boxes = [yellow(result.cards)[box] for box in ndimage.find_objects(blobs)]
    assert sum(box.shape[1] > 20 and box.mean() < 0.5 for box in boxes) == len(NINE)
    assert result.picture.shape[0] <= 2048
    sentence = dicom_checks.read_texts(result.folder / "sr.dcm", "Summary")[0].lower()
    for flag in result.json["flags"]:
        assert flag["text"].lower().rstrip(".") in sentence


def test_no_flag_says_what_is_never_looked_for(results):
    result = results["none"]
    for report in ("sr.dcm", "text.dcm"):
        lines = " ".join(dicom_checks.read_texts(result.folder / report, "Not looked for"))
        assert "trapdoor fracture" in lines and "wood" in lines
    assert [entry["code"] for entry in result.json["not_looked_for"]].count(None) == 3
    assert not yellow(result.picture[:400].astype(int)).any() and result.cards[:, 780:].any()
