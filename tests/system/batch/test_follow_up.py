"""The change since an earlier study, among the series of one run."""

import json
from dataclasses import replace

import numpy as np
import pydicom
import pytest

import batch
from follow_up_support import BORN, NEAR_THE_EYES, later_study, report_text, tracking_uids
from node_support import changed
from training.data.phantom import Eye, Head, Mass

SMALL, GROWN = Mass(radii=(6.0, 7.5, 6.0)), Mass(radii=(7.5, 9.0, 7.0))
BEFORE = Head(left=Eye(forward_mm=3, masses=(SMALL,)))
AFTER = Head(
    right=Eye(forward_mm=3, masses=(SMALL,)),
    left=Eye(forward_mm=6, masses=(GROWN,)),
    angles_deg=(-6, 3, 5),
    shift_mm=(-3, 0, -4),
)


def analysed(orbitd, root, series, *options):
    for name, images in series.items():
        batch.save(root / "in" / name, images)
    (root / "config").write_text(json.dumps({"analysis": {"workers": 2, "threads": 1}}))
    options = ("--out", root / "out", "--config", root / "config", *options)
    batch.run(orbitd, root / "in", *options, check=True)
    return {result.source.name: result for result in batch.read_results(root / "out")}


def changes_of(result, structure, measure):
    changes = result.json["follow_up"]["changes"]
    return {c["side"]: c for c in changes if (c["structure"], c["measure"]) == (structure, measure)}


def true_ml(head, mass):
    box = np.moveaxis(np.mgrid[10:40:0.25, -65:-35:0.25, -12:12:0.25], 0, -1)
    still = replace(head, angles_deg=(0, 0, 0), shift_mm=(0, 0, 0))
    return (still.mass_distance(box, 1, mass) < 0).sum() / 64000


@pytest.fixture(scope="module")
def course(built, tmp_path_factory):
    """The folders sort against the dates."""
    root = tmp_path_factory.mktemp("course")
    before, after = (
        batch.scan(root / str(seed), head, pixel_mm=0.8, step_mm=1.5, seed=seed, **BORN)
        for seed, head in enumerate((BEFORE, AFTER))
    )
    series = {
        "a again": later_study(before, "20260302"),
        "a back": later_study(before, "20260102"),
        "b again": later_study(after, "20250302"),
        "c grown": later_study(after, "20250102"),
        "d first": before,
    }
    return analysed(built, root, series, "--identifiers")


def test_a_known_change_is_measured(course):
    grown = course["c grown"]
    assert grown.json["follow_up"]["prior"] == {
        "date": "2024-01-02",
        "days_before": 366,
        "study_uid": course["d first"].json["source"]["study_uid"],
        "series_uid": course["d first"].json["series_uid"],
    }
    protrusion = changes_of(grown, "globe", "protrusion")
    assert protrusion["left"]["change"] == pytest.approx(3, abs=0.5)
    for side, change in protrusion.items():
        own = [course[n].json["globes"]["protrusion"][f"{side}_mm"] for n in ("d first", "c grown")]
        assert [change["before"], change["now"]] == own and not change["within_repeatability"]
    masses = changes_of(grown, "mass", "volume")
    growth = true_ml(AFTER, GROWN) - true_ml(BEFORE, SMALL)
    assert masses["left"]["change"] == pytest.approx(growth, rel=0.1)
    assert (masses["left"]["number"], masses["left"]["prior_number"]) == (2, 1)
    assert (masses["right"]["status"], masses["right"]["change"]) == ("new", None)
    assert changes_of(course["a back"], "mass", "volume")["right"]["status"] == "gone"


@pytest.mark.parametrize(
    ("name", "date", "muscles"),
    [("a again", "2026-01-02", {"medial_rectus"}), ("b again", "2025-01-02", set())],
)
def test_the_same_scan_twice_gives_no_change(course, name, date, muscles):
    """In the second, masses press on the muscles of both sides."""
    follow_up = course[name].json["follow_up"]
    assert follow_up["prior"]["date"] == date
    assert {(c["change"], c["within_repeatability"]) for c in follow_up["changes"]} == {(0, True)}
    followed = {change["structure"] for change in follow_up["changes"]}
    assert followed >= {"globe", "orbit", "mass", "fat"} | muscles
    assert "no change beyond repeatability" in report_text(course[name].folder / "sr.dcm")


@pytest.mark.parametrize("name", ["sr.dcm", "text.dcm"])
def test_the_reports_give_the_date_and_the_changes(course, name):
    change = changes_of(course["c grown"], "globe", "protrusion")["left"]
    text = report_text(course["c grown"].folder / name)
    assert "Since the study of 2024-01-02: right globe protrusion +" in text
    assert "right mass-like region 1 was not found then" in text
    assert (
        "Left globe protrusion {change:+.1f} mm, from {before:.1f} to {now:.1f} mm: "
        "beyond the repeatability of {repeatability:.1f} mm.".format(**change)
    ) in text
    assert "This run has no comparable study." in report_text(course["d first"].folder / name)


def test_tracking_uids_follow_each_structure_and_mass(course):
    first, grown = (
        tracking_uids(course[name].folder / "sr.dcm") for name in ("d first", "c grown")
    )
    assert grown.pop("Mass 2") == first.pop("Mass 1")
    assert grown.pop("Mass 1") not in tracking_uids(course["d first"].folder / "sr.dcm").values()
    both = first.keys() & grown.keys()
    assert both >= {"Left globe", "Right orbit", "Globe volume difference"}
    assert all(first[label] == grown[label] for label in both)
    segments = pydicom.dcmread(course["c grown"].folder / "seg.dcm").SegmentSequence
    assert segments[0].TrackingUID == first[segments[0].TrackingID]


NONE = "This run has no comparable study."
UNKNOWN = f"{NONE} A comparison needs the patient's ID and birth date, and a study date."
# The attributes of the earlier and the later study, and why they are not compared.
PAIRS = {
    "alike": ({}, {}, None),
    "a date written loosely": ({}, {"PatientBirthDate": "1970.05.06"}, None),
    "an hour later": ({}, {"StudyDate": "20240102", "StudyTime": "0404"}, None),
    "the same day and no time": ({"StudyTime": ""}, {"StudyDate": "20240102"}, NONE),
    "another birth date": ({}, {"PatientBirthDate": "19700507"}, NONE),
    "another issuer": ({"IssuerOfPatientID": "A"}, {"IssuerOfPatientID": "B"}, NONE),
    "one issuer": ({"IssuerOfPatientID": "A"}, {}, NONE),
    "one study": ({"StudyInstanceUID": "2.25.1"}, {"StudyInstanceUID": "2.25.1"}, NONE),
    "no birth date": ({"PatientBirthDate": ""}, {"PatientBirthDate": ""}, UNKNOWN),
    "a dummy": ({"PatientBirthDate": "19000101"}, {"PatientBirthDate": "19000101"}, UNKNOWN),
    "no ID": ({"PatientID": ""}, {"PatientID": ""}, UNKNOWN),
    "thicker": (
        {},
        {"SliceThickness": 4},
        f"{NONE} The slices of an earlier one differ too much in thickness.",
    ),
}


@pytest.fixture(scope="module")
def head(tmp_path_factory):
    return batch.scan(tmp_path_factory.mktemp("head"), **NEAR_THE_EYES, **BORN)


@pytest.fixture(scope="module")
def pairs(built_with_small_models, head, tmp_path_factory):
    series = {}
    for name, (earlier, later, _) in PAIRS.items():
        own = changed(head, PatientID=name)
        series[f"{name}, earlier"] = changed(later_study(own, "20240102"), **earlier)
        series[name] = changed(later_study(own, "20250102"), **later)
    return analysed(built_with_small_models, tmp_path_factory.mktemp("pairs"), series)


@pytest.mark.filterwarnings("ignore:Invalid value for VR DA")
@pytest.mark.parametrize("name", PAIRS)
def test_only_an_earlier_like_study_of_the_same_patient_is_a_prior(pairs, name):
    later, earlier = pairs[name], pairs[f"{name}, earlier"]
    follow_up, reason = later.json["follow_up"], PAIRS[name][2]
    assert follow_up["reason"] == reason and earlier.json["follow_up"]["prior"] is None
    assert bool(follow_up["prior"]) == bool(follow_up["changes"]) == (reason is None)
    uids = [set(tracking_uids(result.folder / "sr.dcm").values()) for result in (later, earlier)]
    assert uids[0].isdisjoint(uids[1]) == (reason is not None)


def test_result_json_has_no_date_unless_identifiers_are_asked_for(pairs):
    prior = pairs["alike"].json["follow_up"]["prior"]
    assert (prior["date"], prior["days_before"]) == (None, 366)
    assert "2024-01-02" not in json.dumps(pairs["alike"].json)
    assert "2024-01-02" in report_text(pairs["alike"].folder / "text.dcm")


def test_a_shard_compares_nothing(built_with_small_models, head, tmp_path):
    series = {"earlier": head, "later": later_study(head, "20250102")}
    results = analysed(built_with_small_models, tmp_path, series, "--shard", "1/1")
    assert results["later"].json["follow_up"]["reason"].startswith("A shard has no comparable")
