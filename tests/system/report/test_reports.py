"""What each kind of result claims, in every format, for findings that are made up."""

import html
import re

import numpy as np
import pydicom
import pytest
from pydicom.uid import MRImageStorage

import batch
import dicom_checks
import made_up
from made_up import mass
from training.data.dicom_writer import write_series
from training.data.phantom import Head

UNTESTED = "The mass models have not been tested on real tumours."
NO_PROOF = '"None found" does not rule out a mass.'
PATTERN = "Resemblance to simulated lymphoma rather than haemangioma"
CUT = "The scan does not cover all of it."
BEHIND_LEFT = mass([27, -48, 2], 9, score=0.12)
FOUR = [
    mass([-42, -62, 14], 8, score=0.91, hu=61),
    mass([-22, -42, -4], 4, score=0.45, hu=-12),
    BEHIND_LEFT,
    mass([38, -58, -15], 6, reason=CUT),
]
DESCRIPTION = "頭部 Орбиты <b>5.0</b> مدار العين H31s"
ANALYSED = {
    "none": {"masses": []},
    "one": {"masses": [BEHIND_LEFT]},
    "four": {"masses": FOUR, "gas": True, "replaces": True},
    "failed": {"masses": [], "mass_reason": "The scan cuts the left orbit."},
    "partial": {"masses": FOUR[:1], "mass_reason": "The scan cuts the left orbit."},
    "unsearched": {"mass_reason": "This source is not set up for them."},
    "unproven": {"masses": FOUR, "clinical": True, "site_trained": True},
    "proven": {"masses": FOUR, "clinical": True, "site_trained": True, "diagnosis": True},
    "half_proven": {"masses": [BEHIND_LEFT], "diagnosis": True},
}
NOT_ANALYSED = ["refused", "single", "damaged"]
ALL = [*ANALYSED, "mr", *NOT_ANALYSED]


@pytest.fixture(scope="module")
def results(orbitd, tmp_path_factory):
    root = tmp_path_factory.mktemp("reports")
    field = {"pixel_mm": 1.5, "extent": ((-76, 76), (-100, -8), (-24, 24)), "SeriesNumber": 3}
    names = {"SpecificCharacterSet": "ISO_IR 192", "SeriesDescription": DESCRIPTION}
    ct = write_series(root / "ct", Head(), **field, **names)
    images = batch.renewed([pydicom.dcmread(path) for path in ct])
    for image in images:
        image.update({"SOPClassUID": MRImageStorage, "Modality": "MR", "RescaleIntercept": 9000})
    damaged = batch.save(root / "damaged", [pydicom.dcmread(path) for path in ct[:3]])
    damaged[0].write_bytes(damaged[0].read_bytes()[:-100])
    cases = {name: case | {"files": ct} for name, case in ANALYSED.items()} | {
        "mr": {"files": batch.save(root / "mr-in", images), "mass_reason": "Only on CT."},
        "refused": {"files": ct, "refusal": "No eyes were found.", "replaces": True},
        "single": {"files": ct[:1]},
        "damaged": {"files": damaged},
    }
    (root / "out").mkdir()
    return made_up.write(orbitd, root / "out", cases)


def row_of(results, name):
    return batch.read_table(results[name].folder.parent)[list(results).index(name)]


def text_of(result):
    return html.unescape(dicom_checks.as_html(result.folder / "sr.dcm"))


def codes(item, meaning):
    items = dicom_checks.content_items(item, meaning)
    return [found.ConceptCodeSequence[0].CodeMeaning for found in items]


def report_of(result):
    return pydicom.dcmread(result.folder / "sr.dcm")


def test_every_object_is_valid_and_consistent_with_its_source(results):
    dicom_checks.assert_valid(*(path for result in results.values() for path in result.objects))
    for name in ("four", "mr", "refused"):
        dicom_checks.assert_consistent(results[name].source, results[name].objects)


@pytest.mark.parametrize("name", ALL)
def test_the_report_starts_with_one_sentence_and_holds_every_note(results, name):
    lines = dicom_checks.as_text(results[name].folder / "sr.dcm")
    summary = dicom_checks.read_texts(results[name].folder / "sr.dcm", "Summary")[0]
    assert next(line for line in lines if "contains" in line).endswith(f'="{summary}">')
    assert summary.endswith(".") and ". " not in summary
    page = text_of(results[name])
    for note in results[name].json.get("notes", []):
        assert note in page
    assert DESCRIPTION in page and "research use" in page


def test_each_mass_has_the_same_numbers_everywhere(results):
    result = results["four"]
    found, segments = result.json["masses"]["found"], result.segments()
    groups = dicom_checks.read_measurements(result.folder / "sr.dcm")
    assert list(segments)[2:6] == list(groups)[4:8] == ["Mass 1", "Mass 2", "Mass 3", "Mass 4"]
    for given, entry in zip(FOUR[:3], found, strict=False):
        assert (entry["side"], entry["score"]) == (given["side"], given["score"])
        assert list(groups[entry["label"]].items()) == [
            ("Volume", pytest.approx(4 / 3000 * np.pi * given["radius"] ** 3, abs=0.005)),
            ("Long axis", 2 * given["radius"]),
            ("Attenuation Coefficient", given["hu"]),
            (PATTERN, given["score"]),
        ]
        members = ("volume_ml", "longest_mm", "mean_hu", "score")
        assert [entry[member] for member in members] == list(groups[entry["label"]].values())
        centre = segments[entry["label"]].points.mean(axis=0)
        assert centre == pytest.approx(entry["position_mm"], abs=0.5)
    described = pydicom.dcmread(result.folder / "seg.dcm").SegmentSequence[2:]
    modifiers = [s.AnatomicRegionSequence[0].AnatomicRegionModifierSequence[0] for s in described]
    sides = ["Right", "Right", "Left", "Left"]
    assert [m.CodeMeaning for m in modifiers] == codes(report_of(result), "Laterality")[4:] == sides

    row, single = row_of(results, "four"), row_of(results, "one")
    assert (row["mass_count"], row["mass_sides"]) == ("4", "right; right; left; left")
    assert row["mass_volumes_ml"] == "2.14; 0.27; 3.05; NA"
    assert (single["mass_volumes_ml"], single["mass_classes"]) == ("3.05", "indeterminate")


def test_a_cut_mass_has_a_segment_and_a_reason_but_no_size_and_no_class(results):
    result = results["proven"]
    cut = result.json["masses"]["found"][3]
    assert (cut["volume_ml"], cut["longest_mm"], cut["score"]) == (None, None, None)
    assert (cut["mean_hu"], cut["class"], cut["reason"]) == (54, "indeterminate", CUT)
    assert "Mass 4" in result.segments()
    assert dicom_checks.read_measurements(result.folder / "sr.dcm")["Mass 4"] == {}
    assert CUT in text_of(result) and not re.search(r"\bnan\b", text_of(result))


@pytest.mark.parametrize(
    ("name", "status", "count", "clause"),
    [
        ("none", "Succeeded", "0", "no mass-like region found, which does not rule one out."),
        ("failed", "Failed", "", "search for masses failed."),
        ("unsearched", "Not Attempted", "", "masses not searched for."),
    ],
)
def test_none_found_is_neither_failed_nor_not_attempted(results, name, status, count, clause):
    result = results[name]
    assert not any(label.startswith("Mass") for label in result.segments())
    assert result.json["masses"]["found"] == [] and result.json["summary"].endswith(clause)
    assert codes(report_of(result), "Summary of Analyses")[2] == status
    searches = dicom_checks.read_texts(result.folder / "sr.dcm", "Search for masses")
    assert searches == (["None found."] if name == "none" else [])
    assert row_of(results, name)["mass_count"] == count


@pytest.mark.parametrize("name", ANALYSED)
def test_a_search_claims_no_more_than_its_models_were_tested_for(results, name):
    case, result = ANALYSED[name], results[name]
    searched, found = "masses" in case, bool(case.get("masses"))
    clinical, diagnosis = case.get("clinical", False), case.get("diagnosis", False)
    for text in (text_of(result), row_of(results, name)["mass_notes"]):
        assert (NO_PROOF in text) == (searched and not found)
        assert ("tested on real tumours" in text) == (searched and not clinical)
        assert (UNTESTED in text) == (searched and not clinical and not diagnosis)
        assert ("blood or inflammation" in text) == found
        assert ("learned from simulations" in text) == (found and not case.get("site_trained"))
        assert bool(re.search("benign|malignan", text, re.IGNORECASE)) == diagnosis
        assert ("sensitivity 91.7% (95% CI 77.5 to 98.2)" in text) == diagnosis
        assert ("lymphoma, metastasis" in text) == diagnosis
    assert ("mass-like" in text_of(result)) == (searched and not clinical and name != "failed")
    classes = [entry["class"] for entry in result.json["masses"]["found"]]
    assert classes == [code.lower() for code in codes(report_of(result), "Class")]
    assert diagnosis or set(classes) <= {"indeterminate"}


def test_an_evaluated_classifier_writes_its_classes_with_its_record(results):
    report = report_of(results["proven"])
    assert codes(report, "Class") == ["Malignant", "Malignant", "Benign", "Indeterminate"]
    for group in list(dicom_checks.content_items(report, "Measurement Group"))[4:7]:
        assert "sensitivity" in list(dicom_checks.content_items(group, "Comment"))[1].TextValue
    assert results["proven"].json["masses"]["evaluation"]["sensitivity"]["value"] == 0.917


def test_a_segment_says_what_it_may_be(results):
    described = pydicom.dcmread(results["one"].folder / "seg.dcm").SegmentSequence[2]
    assert described.SegmentDescription.startswith("Mass-like region in the left orbit.")
    assert UNTESTED in described.SegmentDescription


def test_a_mass_is_flagged_though_the_globes_are_not(results):
    assert results["one"].json["globes"]["flagged"] is False
    assert (
        results["one"]
        .json["summary"]
        .startswith("Flagged for review: 1 mass-like region (left 3.05 mL); right globe")
    )
    assert "search incomplete" in results["partial"].json["summary"]
    for name in ("one", "refused"):
        assert results[name].picture[140:200].mean() > 2 * results["none"].picture[140:200].mean()


@pytest.mark.parametrize(
    ("name", "state"),
    [
        ("none", ""),
        ("one", "FLAGGED "),
        ("four", "FLAGGED UPDATE 2 "),
        ("refused", "NOT ANALYSED UPDATE 2 "),
    ],
)
def test_the_series_list_says_flagged_and_which_result_is_the_newest(results, name, state):
    described = [pydicom.dcmread(path).SeriesDescription for path in results[name].objects]
    assert len(set(described)) == len(described)
    for description in described:
        assert re.match(f"ORBITD RESEARCH {state}[a-z]", description)
        assert "no flag" not in description.lower()


@pytest.mark.parametrize("name", ANALYSED)
def test_the_text_report_has_the_findings_and_their_caveats(results, name):
    result = results[name].json
    texts = dicom_checks.read_texts(results[name].folder / "text.dcm")
    for words in (result["summary"], *result["notes"], *result["globes"]["flag_texts"]):
        assert words in texts
    for part in ("globes", "orbits"):
        assert f"right {result[part]['right_ml']:.2f} mL" in " ".join(texts)


def test_each_mass_is_outlined_to_scale_in_both_of_its_views(results):
    card = results["one"].cards
    for view, middle_mm in ((card[:, :500], 0), (card[:, 506:756], 32)):
        outline = np.argwhere(np.abs(view - (255, 110, 230)).max(axis=-1) < 40)[:, 1]
        centre = (outline.min() + outline.max() - view.shape[1]) / 2 / 4 + middle_mm
        assert centre == pytest.approx(BEHIND_LEFT["centre"][0], abs=1)
        assert np.ptp(outline) / 4 == pytest.approx(2 * BEHIND_LEFT["radius"], abs=1.5)


def test_the_cohort_is_the_one_that_was_used(results):
    assert results["none"].json["globes"]["cohort"]["mean_ml"] == 0.2
    assert "0.20 mL, SD 0.25 mL. 120 adults at Example Hospital." in text_of(results["none"])


def test_mr_is_named_and_windowed_as_mr(results):
    report = report_of(results["mr"])
    assert codes(report, "Procedure reported") == ["MRI unspecified body region"]
    assert codes(report, "Modality") == ["Magnetic Resonance"]
    darkest, middle, brightest = np.percentile(results["mr"].views[40:260], [5, 50, 99.9])
    assert darkest < 10 and 60 < middle < 200 and brightest > 240


@pytest.mark.parametrize(
    ("name", "reason", "advice", "status"),
    [
        ("refused", "no eyes were found", "covers both orbits", "Not Attempted"),
        ("single", "the series is a single image", "covers both orbits", "Not Attempted"),
        ("damaged", "the file 0000 ", "Send the whole series again", "Failed"),
    ],
)
def test_not_analysed_says_why_and_what_to_send(results, name, reason, advice, status):
    result = results[name]
    report, capture = (pydicom.dcmread(path) for path in result.objects)
    page = text_of(result)
    assert f"Not analysed: {reason}" in page and advice in page and "CT series 3" in page
    assert ("replaces an earlier one, SR 2.25.77" in page) == (name == "refused")
    assert ("PredecessorDocumentsSequence" in report) == (name == "refused")
    assert codes(report, "Summary of Analyses") == [status]
    source = pydicom.dcmread(max(result.source.iterdir()))
    evidence = report.CurrentRequestedProcedureEvidenceSequence[0].ReferencedSeriesSequence[0]
    assert evidence.SeriesInstanceUID == source.SeriesInstanceUID
    for found in (report, capture):
        assert found.StudyInstanceUID == source.StudyInstanceUID
        assert found.PatientID == source.PatientID and "NOT ANALYSED" in found.SeriesDescription


@pytest.mark.parametrize("name", ["four", "mr", "single"])
def test_dcmjs_reads_what_pydicom_does(results, name):
    dicom_checks.assert_dcmjs_agrees(results[name].source, results[name].folder)


@pytest.mark.filterwarnings("ignore::UserWarning")  # pydicom's, on the undeclared name
def test_a_sites_diagnoses_keep_their_accents_in_every_character_set(orbitd, tmp_path):
    cases = {  # the source's character set and name, and the report's set
        "ascii": (None, "Doe^Jan", "ISO_IR 192"),
        "latin": ("ISO_IR 100", "Müller^Jörg", "ISO_IR 100"),
        "cyrillic": ("ISO_IR 144", "Иванов^Иван", "ISO_IR 192"),
        "japanese": (["", "ISO 2022 IR 87"], "Yamada^Tarou=山田^太郎", "ISO_IR 192"),
        "undeclared": (None, "Müller^Jörg", None),
    }
    field = {"pixel_mm": 3, "step_mm": 6, "extent": ((-76, 76), (-100, -8), (-24, 24))}
    made = {}
    for key, (given, name, _) in cases.items():
        texts = {"SpecificCharacterSet": given, "PatientName": name, "SeriesDescription": name[-4:]}
        files = write_series(tmp_path / key, Head(), **field, **texts)
        made[key] = ANALYSED["half_proven"] | {"files": files}
    (tmp_path / "out").mkdir()
    for key, result in made_up.write(orbitd, tmp_path / "out", made).items():
        (_, name, written), report = cases[key], report_of(result)
        texts = " ".join(str(e.value) for e in report.iterall() if e.keyword == "TextValue")
        assert (report.get("SpecificCharacterSet"), report.PatientName) == (written, name), key
        assert ("hémangiome" if written else "hemangiome") in texts, key
        assert f'"{name[-4:]}"' in texts or not written, key
