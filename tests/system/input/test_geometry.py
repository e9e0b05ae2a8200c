"""One head, laid out in every way that scanners do, gives the same sides and volumes."""

import random

import numpy as np
import pytest
from pydicom.uid import (
    RLELossless,
    SecondaryCaptureImageStorage,
)

import batch
import dicom_checks
from batch import HEAD, renewed, save
from forms import joined, twin
from training.data.dicom_writer import AXIAL, CORONAL, WHOLE_HEAD, write_series, write_slices
from training.data.phantom import Head

EYE_SLICE = 20
TALL_FACE = ((-84, 84), (-110, 20), (-56, 56))


def rescan(head=HEAD, **options):
    return lambda folder, _: write_series(folder, head, **options)


def each(change):
    """A builder that applies `change(image, index)` to every image."""

    def build(folder, images):
        for index, image in enumerate(images):
            change(image, index)
        save(folder, images)

    return build


def rounded_and_overlapping(folder, _):
    images = batch.scan(folder.parent.parent / "unrounded", step_mm=1.25, thickness_mm=2)
    for image in images:
        image.ImagePositionPatient = [round(v + 0.011, 1) for v in image.ImagePositionPatient]
    save(folder, images)


def changing_thickness(folder, _):
    thin = batch.scan(folder.parent.parent / "thin", step_mm=1, offsets_mm=np.arange(-39.5, 0))
    thick = batch.scan(
        folder.parent.parent / "thick",
        offsets_mm=np.arange(1, 40, 2),
        StudyInstanceUID=thin[0].StudyInstanceUID,
    )
    save(folder, renewed(thin + thick))


def misnumbered(folder, images):
    """Numbers are reversed, repeated or absent; acquisition and exposure change on the way."""
    for index, image in enumerate(images):
        image.InstanceNumber = (100 - index, 7, None)[index % 3]
        image.AcquisitionNumber, image.Exposure = index // 4, 100 + index
    random.Random(1).shuffle(images)
    save(folder, images)


def with_strays(folder, images):
    middle = images[EYE_SLICE]
    strays = [
        twin(middle, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"]),
        twin(middle, SOPClassUID=SecondaryCaptureImageStorage),
        twin(middle, ImagePositionPatient=None, Rows=0),
        twin(middle, ImageOrientationPatient=list(CORONAL)),
    ]
    save(folder, [*strays, *images, twin(middle), *images[10:30]])


def second_pass(images, offset_mm=0.0, **attributes):
    """The same region with no head in it, so that one slice of it would spoil the volumes."""
    others = [twin(image, PixelData=bytes(len(image.PixelData)), **attributes) for image in images]
    for other in others:
        other.InstanceNumber += len(images)
        other.ImagePositionPatient[2] += offset_mm
    return others


def interleaved(offset_mm=0.0, **attributes):
    def build(folder, images):
        both = images + second_pass(images, offset_mm, **attributes)
        random.Random(2).shuffle(both)
        save(folder, both)

    return build


def under_one_uid(folder, images):
    """As some anonymisers leave two acquisitions."""
    both = images + second_pass(images, AcquisitionNumber=2)
    for image in both:
        image.SOPInstanceUID = images[0].SOPInstanceUID
    save(folder, both)


def enhanced(folder, images):
    whole = joined(images)
    whole.compress(RLELossless)
    save(folder, [whole])


def rearranged(order, flips):
    """The clean voxels with their axes (z, y, x) in another order and direction."""

    def build(folder, images):
        voxels = np.stack([image.pixel_array - 1024.0 for image in images])
        origin = np.array(images[0].ImagePositionPatient, float)
        steps = np.array([[0, 0, 2.0], [0, 1, 0], [1, 0, 0]])
        for axis in flips:
            origin += steps[axis] * (voxels.shape[axis] - 1)
            voxels, steps[axis] = np.flip(voxels, axis), -steps[axis]
        voxels, steps = voxels.transpose(order), steps[list(order)]
        sizes = np.linalg.norm(steps, axis=1)
        positions = origin + np.outer(range(len(voxels)), steps[0])
        cosines = [*steps[2] / sizes[2], *steps[1] / sizes[1]]
        write_slices(folder, voxels, positions, cosines, sizes[1:], sizes[0])

    return build


def in_a_long_wide_scan(folder, images):
    """Under 300 mm of raised arms, and off the middle of the field."""
    face = np.stack([image.pixel_array - 1024.0 for image in images])
    voxels = np.pad(face, ((30, 150), (20, 110), (100, 30)), constant_values=-1000)
    rows, columns = np.indices(voxels.shape[1:])
    voxels[80:, np.hypot(rows - 120, abs(columns - 180) - 70) < 40] = 40
    origin = np.array(images[0].ImagePositionPatient, float) - (100, 20, 60)
    write_slices(folder, voxels, origin + np.outer(range(len(voxels)), (0, 0, 2)), AXIAL, 1, 2)


SAME_VOXELS = {
    "misnumbered": misnumbered,
    "strays": with_strays,
    "second_acquisition": interleaved(AcquisitionNumber=2),
    "second_time_point_untagged": interleaved(),
    "enhanced": enhanced,
}
RESAMPLED = {
    "tilt": rescan(tilt_deg=18, GantryDetectorTilt=0, extent=TALL_FACE),
    "tilt_back": rescan(tilt_deg=-22, extent=TALL_FACE),
    "changing_thickness": changing_thickness,
    "rounded_and_overlapping": rounded_and_overlapping,
    "missing_elsewhere": lambda folder, images: save(folder, images[:1] + images[2:]),
    "swapped_axes": rearranged((0, 2, 1), [0, 1]),
    "coronal": rearranged((1, 0, 2), [0]),
    "sagittal": rearranged((2, 0, 1), [0, 1, 2]),
    "prone": rescan(orientation=(-1, 0, 0, 0, -1, 0), PatientPosition="HFP", tilt_deg=10),
    "decubitus": rescan(orientation=(0, 1, 0, -1, 0, 0), PatientPosition="HFDL", tilt_deg=10),
}
POSED = {
    "rolled_and_extended": Head(left=HEAD.left, angles_deg=(-20, 10, 15)),
}
BROKEN = {
    "prone_entered_as_supine": rescan(
        Head(left=HEAD.left, angles_deg=(0, 0, 180)), extent=((-84, 84), (-20, 110), (-40, 40))
    ),
    "missing": lambda folder, images: save(folder, images[:EYE_SLICE] + images[EYE_SLICE + 1 :]),
    "repeated_and_missing": lambda folder, images: save(
        folder, [*images[:EYE_SLICE], twin(images[EYE_SLICE - 1]), *images[EYE_SLICE + 1 :]]
    ),
    "every_other_missing": lambda folder, images: save(
        folder, images[:10] + images[10:30:2] + images[30:]
    ),
    "two_patients": each(lambda image, i: setattr(image, "PatientID", f"P{i // 30}")),
    "passes_in_no_order": lambda folder, images: save(
        folder, [twin(image, InstanceNumber=1) for image in images + second_pass(images)]
    ),
}


@pytest.fixture(scope="module")
def results(orbitd, tmp_path_factory):
    posed = {name: rescan(head, extent=WHOLE_HEAD) for name, head in POSED.items()}
    builders = SAME_VOXELS | RESAMPLED | posed | BROKEN | {"one_uid": under_one_uid}
    builders["long_and_wide"] = in_a_long_wide_scan
    return batch.analyse(orbitd, tmp_path_factory.mktemp("geometry"), builders)


def assert_masks_lie_on_the_globes(result, head):
    segments = result.segments()
    for side, label in enumerate(["Right globe", "Left globe"]):
        assert np.mean(head.globe_distance(segments[label].points, side) < 1) > 0.95
        assert segments[label].volume_ml == pytest.approx(result.volumes[side], rel=0.03)
    dicom_checks.assert_valid(*result.objects)


@pytest.mark.parametrize("name", SAME_VOXELS)
def test_the_same_voxels_give_identical_findings(results, name):
    assert results[name].json["globes"] == results["clean"].json["globes"]
    assert_masks_lie_on_the_globes(results[name], HEAD)


def test_what_else_a_scan_covers_changes_no_volume(results):
    long, clean = results["long_and_wide"], results["clean"]
    assert long.volumes == pytest.approx(clean.volumes, rel=0.005)
    assert long.orbit_volumes == pytest.approx(clean.orbit_volumes, rel=0.005)


@pytest.mark.parametrize("name", [*RESAMPLED, *POSED])
def test_another_grid_gives_the_same_volumes(results, name):
    assert results[name].volumes == pytest.approx(results["clean"].volumes, rel=0.02)
    assert_masks_lie_on_the_globes(results[name], POSED.get(name, HEAD))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("prone_entered_as_supine", "left cannot be told from right"),
        ("missing", "missing"),
        ("repeated_and_missing", "missing"),
        ("every_other_missing", "missing"),
        ("two_patients", "more than one patient"),
        ("passes_in_no_order", "same position"),
    ],
)
def test_a_broken_stack_gets_a_reason_and_no_volume(results, name, words):
    assert results[name].json["outcome"] == "skipped"
    assert words in results[name].json["reason"]
    assert results[name].volumes == (None, None)
    assert not results[name].objects


def test_what_was_left_out_is_recorded(results):
    left_out = results["strays"].left_out
    assert left_out.pop("a second copy of an image") == 20
    assert list(left_out.values()) == [1] * 5
    for words in ("localizer", "not a CT or MR slice", "without a position", "another orientation"):
        assert any(words in reason for reason in left_out)
    assert results["misnumbered"].left_out == {}


def test_the_chosen_stack_is_named(results):
    result = results["second_acquisition"]
    assert result.json["source"]["stack"] == "one of 2 stacks, acquisition 1, images 1 to 40"
    assert "acquisition 1" in dicom_checks.read_texts(result.folder / "sr.dcm", "Images used")[0]
    assert results["strays"].json["source"]["stack"] is None


def test_a_second_pass_under_the_same_uid_is_no_copy_of_the_first(results):
    assert results["one_uid"].json["globes"] == results["clean"].json["globes"]
