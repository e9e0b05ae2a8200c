"""The SEG, the SR and the picture are valid, agree with each other and claim no more than seen."""

import re
import subprocess

import numpy as np
import pydicom
import pytest

import batch
import dicom_checks
from batch import HEAD, save
from training.data.dicom_writer import write_series
from training.data.phantom import Head

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # pydicom's, on invalid values

IGVD = "Inter-globe volume difference, left minus right"
# The names ride on series that are there for other tests, which saves an analysis for each.
NAMES = {
    "odd_size": ("ISO_IR 100", "Müller^Jörg"),
    "cut": ("ISO_IR 192", "Иванов^Пётр"),
    "equal": (["", "ISO 2022 IR 87"], "Yamada^Tarou=山田^太郎=やまだ^たろう"),
    "child": (["", "ISO 2022 IR 149"], "Hong^Gildong=洪^吉洞=홍^길동"),
    "invalid": ("GB18030", "Wang^XiaoDong=王^小东"),
}
INVALID = {
    "PatientID": "an ID of more than the sixty-four characters that the standard allows",
    "AccessionNumber": "longer than sixteen",
    "StudyDate": "yesterday",
    "PatientBirthDate": "1980-13-45",
    "PatientAge": "000Y",
    "PatientSex": "FEMALE",
    "StudyDescription": "x" * 100,
}


def named(folder):
    return dict(
        zip(("SpecificCharacterSet", "PatientName"), NAMES.get(folder.name, ()), strict=False)
    )


def scan_of(head=HEAD, **options):
    return lambda folder, _: write_series(folder, head, **options, **named(folder))


def invalid(folder, images):
    for image in images:
        image.update(named(folder))
        for keyword, value in INVALID.items():
            image.add_new(keyword, pydicom.datadict.dictionary_VR(keyword), value)
    save(folder, images)


def one_lossy_slice(folder, images):
    images[len(images) // 2].LossyImageCompression = "01"
    save(folder, images)


def lossy_by_syntax_alone(folder, images):
    path = save(folder, images)[-1]
    subprocess.run([dicom_checks.TOOLS / "dcmcjpls", "+en", "+un", path, path], check=True)
    image = pydicom.dcmread(path)
    del image.LossyImageCompression
    image.ImageType = images[0].ImageType
    image.save_as(path)


BARE = ("PatientName", "PatientID", "PatientAge", "StudyDate", "StudyID", "FrameOfReferenceUID")
RIGHT_GLOBE_RGB = (255, 176, 32)
BUILDERS = {
    "invalid": invalid,
    "lossy": one_lossy_slice,
    "near_lossless": lossy_by_syntax_alone,
    "bare": scan_of(**dict.fromkeys((*BARE, "SliceThickness", "SeriesNumber"))),
    "odd_size": scan_of(extent=((-84, 83), (-110, 21), (-40, 40))),
    "equal": scan_of(Head()),
    "cut": scan_of(extent=((-40, 84), (-110, 20), (-40, 40))),
    "child": scan_of(PatientAge=None, PatientBirthDate="20160101"),
}


@pytest.fixture(scope="module")
def results(orbitd, tmp_path_factory):
    return batch.analyse(orbitd, tmp_path_factory.mktemp("objects"), BUILDERS)


def source_of(result):
    return pydicom.dcmread(next(result.source.iterdir()))


@pytest.mark.parametrize("name", ["clean", "bare", "odd_size", "equal", "cut", "child"])
def test_objects_are_valid(results, name):
    names = {path.stem for path in results[name].objects}
    assert names == {"seg", "seg-orbits", "seg-other", "sr", "text", "summary"}
    dicom_checks.assert_valid(*results[name].objects)


@pytest.mark.parametrize("name", ["clean", "bare", "odd_size", "child"])
def test_objects_are_consistent_with_their_source(results, name):
    dicom_checks.assert_consistent(results[name].source, results[name].objects)


@pytest.mark.parametrize("name", ["bare", "odd_size"])
def test_dcmjs_loads_the_segments_onto_the_source_and_parses_the_report(results, name):
    dicom_checks.assert_dcmjs_agrees(results[name].source, results[name].folder)


def test_each_object_is_a_marked_series_of_the_source_study(results):
    result = results["clean"]
    objects = [pydicom.dcmread(path) for path in result.objects]
    assert len({o.SeriesInstanceUID for o in objects}) == 6
    for found in objects:
        assert found.StudyInstanceUID == source_of(result).StudyInstanceUID
        assert found.SOPInstanceUID.startswith("2.25.") and found.SOPInstanceUID.is_valid
        assert found.SeriesDescription.startswith("ORBITD RESEARCH") and found.SeriesNumber >= 9000
        equipment = found.ContributingEquipmentSequence
        assert [(e.ManufacturerModelName, e.SoftwareVersions) for e in equipment] == [
            (model["name"], model["version"]) for model in result.json["models"]
        ]
        assert len({e.DeviceUID for e in equipment}) == len(equipment)


def test_the_report_gives_the_numbers_of_the_json_and_points_at_the_segments(results):
    result = results["clean"]
    globes, groups = result.json["globes"], dicom_checks.read_measurements(result.folder / "sr.dcm")
    assert list(groups) == [
        *result.segments(),
        "Globe volume difference",
        "Globe length differences",
        "Orbit volume difference",
    ]
    assert (groups["Right globe"]["Volume"], groups["Left globe"]["Volume"]) == result.volumes
    assert groups["Globe volume difference"][IGVD] == globes["igvd_ml"] < 0
    assert groups["Globe volume difference"]["Z-Score of measurement"] == globes["z"]

    *segs, report = (
        pydicom.dcmread(result.folder / f"{n}.dcm") for n in ("seg", "seg-orbits", "sr")
    )
    segments = [(seg, segment) for seg in segs for segment in seg.SegmentSequence]
    in_order = dicom_checks.content_items(report, "Measurement Group")
    for (seg, segment), group in zip(segments, in_order, strict=False):
        image = next(dicom_checks.content_items(group, "Referenced Segment"))
        assert image.ReferencedSOPSequence[0].ReferencedSOPInstanceUID == seg.SOPInstanceUID
        assert image.ReferencedSOPSequence[0].ReferencedSegmentNumber == segment.SegmentNumber
        tracking = next(dicom_checks.content_items(group, "Tracking Unique Identifier"))
        assert segment.TrackingUID == tracking.UID
        side = next(dicom_checks.content_items(group, "Laterality")).ConceptCodeSequence[0]
        assert segment.SegmentLabel.startswith(side.CodeMeaning)
        (place,) = next(dicom_checks.content_items(group, "Volume")).ContentSequence[-1:]
        uid = place.ContentSequence[0].ReferencedSOPSequence[0].ReferencedSOPInstanceUID
        column, row = map(int, place.GraphicData)
        assert result.segments()[segment.SegmentLabel].masks[uid, 0][row, column]


@pytest.mark.parametrize("name", ["clean", "equal", "cut", "child", "bare"])
def test_the_report_reads_as_text_and_gives_no_verdict(results, name):
    result = results[name]
    page = dicom_checks.as_html(result.folder / "sr.dcm")
    assert result.json["summary"] in page
    assert "Equal volumes do not exclude an open globe." in page
    assert "unverified" in page and "research use" in page
    assert ("myopia" in page) == bool(result.json["globes"]["flagged"])
    assert ("an adult was assumed" in page) == (name == "bare")
    texts = " ".join(dicom_checks.read_texts(result.folder / "sr.dcm"))
    assert not re.search(r"\b(ruptured?|normal|intact)\b", texts, re.IGNORECASE)


def test_a_globe_that_the_scan_cuts_has_a_reason_and_no_segment(results):
    result = results["cut"]
    assert list(result.segments())[:2] == ["Left globe", "Left orbit"]
    assert not {"Right globe", "Right orbit"} & result.segments().keys()
    assert list(dicom_checks.read_measurements(result.folder / "sr.dcm")) == list(result.segments())
    assert "right globe not measured" in result.json["summary"]
    omissions = dicom_checks.read_texts(result.folder / "sr.dcm", "Not measured")
    assert result.json["globes"]["right_reason"] in omissions


def test_a_child_by_birth_date_has_no_z_score(results):
    groups = dicom_checks.read_measurements(results["child"].folder / "sr.dcm")
    assert list(groups["Globe volume difference"]) == [IGVD]


def test_frames_that_end_inside_a_byte_read_back_in_place(results):
    source = source_of(results["odd_size"])
    assert source.Rows * source.Columns % 8 != 0
    expected = results["clean"].segments()
    for label, segment in results["odd_size"].segments().items():
        centre = expected[label].points.mean(axis=0)
        slack = 0.3 if label.endswith(("globe", "orbit")) else 1  # a thin one has few voxels
        assert segment.points.mean(axis=0) == pytest.approx(centre, abs=slack)


@pytest.mark.parametrize("name", NAMES)
def test_a_name_keeps_its_character_set(results, name):
    for path in results[name].objects:
        assert pydicom.dcmread(path).PatientName == NAMES[name][1]


def test_identifiers_stay_as_received_and_other_invalid_values_are_emptied(results):
    assert len(results["invalid"].objects) == 6
    for path in results["invalid"].objects:
        found = pydicom.dcmread(path)
        assert found.PatientID == INVALID["PatientID"]
        assert found.AccessionNumber == INVALID["AccessionNumber"]
        assert found.StudyDate == found.PatientBirthDate == found.PatientSex == ""
        assert "StudyDescription" not in found
    assert results["invalid"].json["globes"]["adult_assumed"]


def test_a_seg_says_if_any_slice_was_lossy(results):
    for name, said in (("lossy", "01"), ("near_lossless", "01"), ("clean", "00")):
        for file in ("seg.dcm", "seg-orbits.dcm", "seg-other.dcm"):
            assert pydicom.dcmread(results[name].folder / file).LossyImageCompression == said


def test_the_capture_is_the_picture(results):
    capture = pydicom.dcmread(results["clean"].folder / "summary.dcm")
    np.testing.assert_array_equal(capture.pixel_array, results["clean"].picture)


def test_a_flag_shows_without_colour(results):
    assert results["clean"].picture[140:200].mean() > 2 * results["equal"].picture[140:200].mean()


def test_the_right_globe_is_drawn_on_the_left(results):
    views = results["clean"].views
    right, left = (
        np.argwhere((views == rgb).all(axis=-1))[:, 1] for rgb in (RIGHT_GLOBE_RGB, (86, 190, 255))
    )
    assert right.max() < 250 < left.min()
    assert np.ptp(right) / 4 == pytest.approx(2 * HEAD.right.radius_mm, abs=1.5)
