"""Whole studies: which series answers, who is told that none could, and in what order."""

import json
from datetime import datetime, timedelta

import pytest
from pydicom import uid

from node_support import (
    BY_HAND,
    SEG,
    SR,
    SUMMARY,
    changed,
    make_series,
    notes,
    recoded,
    wait_for,
)

HEAD = {"BodyPartExamined": "HEAD"}
SCOUT = {"ImageType": ["ORIGINAL", "PRIMARY", "LOCALIZER"]}
DOSE_PAGE = {"ImageType": ["DERIVED", "SECONDARY", "SCREEN SAVE"]}
REFORMAT = {"ImageType": ["DERIVED", "SECONDARY", "MPR"]}
CORONAL = {"ImageOrientationPatient": [1, 0, 0, 0, 0, -1]}
LONG = {"quiet_seconds": 3600}

# Description, attributes, and a part of the reason why it does not answer. The last one does.
TRAUMA_CT = [
    ("Topogram", SCOUT, "it is a localizer"),
    ("Monitoring", {}, "times the contrast"),
    ("Thorax", {"SliceThickness": 0.5}, "another part of the body"),
    ("Head 5.0", {"SliceThickness": 5}, "thicker"),
    ("Head 0.5", {"SliceThickness": 0.5, "ConvolutionKernel": "Hr64"}, "bone or lung kernel"),
    ("Head cor", REFORMAT | CORONAL, "derived"),
    ("Head MIP", REFORMAT, "a MIP"),
    ("Head CTA", {"SliceThickness": 0.6, "ContrastBolusAgent": "Iohexol"}, "after contrast"),
    ("Head direct", CORONAL, "not axial"),
    ("Head wide", {"PixelSpacing": [1, 1]}, "pixels are larger"),
    ("Dose Report", DOSE_PAGE, "dose page"),
    ("Head 1.0", {"ConvolutionKernel": "Hr40", "PixelSpacing": [0.4, 0.4]}, None),
]
BRAIN_MR = [
    ("AAHead_Scout", {}, "it is a localizer"),
    ("TOF_3D", {"SliceThickness": 0.5}, "angiogram"),
    ("DWI", {"ScanningSequence": "EP"}, "diffusion"),
    ("t2_tse_tra", {"SliceThickness": 2, "SpacingBetweenSlices": 4}, "thicker"),
    ("3D FLAIR", {}, "FLAIR"),
    ("t1_mprage +C", {}, "after contrast"),
    ("t1_mprage", {}, None),
]


def reports(pacs):
    return [notes(report) for report in pacs.of_class(SR)]


def assert_each_replaces_the_last(pacs):
    uids = [report.SOPInstanceUID for report in pacs.of_class(SR)]
    assert [report["replaces"] for report in reports(pacs)] == [None, *uids[:-1]]


def dated(**ago):
    moment = datetime.now() - timedelta(**ago)
    return {"StudyDate": f"{moment:%Y%m%d}", "StudyTime": f"{moment:%H%M%S}"}


@pytest.mark.parametrize(
    ("sop_class", "study"), [(uid.CTImageStorage, TRAUMA_CT), (uid.MRImageStorage, BRAIN_MR)]
)
def test_the_best_series_answers_and_the_others_say_why_not(node, pacs, sop_class, study):
    node.start(**LONG)
    images = []
    for name, attributes, _ in study:
        images += make_series(
            1, like=images, SOPClassUID=sop_class, SeriesDescription=name, **attributes
        )
    node.send(images)
    node.end_quiet_period()
    node.settle()
    assert [report["series"] for report in reports(pacs)] == [images[-1].SeriesInstanceUID]
    assert node.states() == ["analysed"]
    *others, best = node.ask("show", 1)["series"]
    assert (best["state"], best["reason"]) == ("analysed", None)
    text = node.command("show", 1).stdout
    for row, (_, _, reason) in zip(others, study[:-1], strict=True):
        assert row["state"] == "passed_over" and reason in row["reason"] and reason in text


def test_only_a_clearly_better_series_replaces_a_result(node, pacs):
    node.start(quiet_seconds=0.1)
    study, answers = [], []
    for attributes, better in [
        (SCOUT, False),
        ({"SliceThickness": 5}, True),
        ({"SliceThickness": 4}, False),
        ({"ConvolutionKernel": "BONE"}, True),
        ({"fate": "skip"}, False),
        ({}, True),
        ({"SliceThickness": 0.5, "SeriesDescription": "Orbits"}, False),
    ]:
        study = make_series(1, like=study, **HEAD, **attributes)
        node.process_study(study)
        answers += [study[0].SeriesInstanceUID] * better
    assert [report["series"] for report in reports(pacs)] == answers
    assert_each_replaces_the_last(pacs)


def test_a_head_without_orbits_gets_one_notice_and_then_a_result(node, pacs):
    node.start(quiet_seconds=0.1)
    thick = make_series(1, fate="skip", SliceThickness=5, **HEAD)
    node.process_study(thick)
    assert [result.SOPClassUID for result in pacs.received] == [SR, SUMMARY]
    assert [(job["state"], job["delivery"]) for job in node.jobs()] == [("skipped", "delivered")]
    assert "NOT ANALYSED notice of job 1" in node.command("show", 1).stdout

    node.process_study(pacs.received + thick + make_series(1, like=thick, fate="skip", **HEAD))
    node.process_study(make_series(1, like=thick, SliceThickness=5, **HEAD))
    assert [report["notice"] for report in reports(pacs)] == ["no orbits were found", None]
    assert_each_replaces_the_last(pacs)


def test_a_chest_a_scout_and_a_dose_page_get_no_reply_but_a_reason(node, pacs):
    node.start()
    scout = make_series(1, **HEAD, **SCOUT)
    chests = [make_series(1, fate=fate, BodyPartExamined="CHEST")[0] for fate in ("skip", "fault")]
    node.process_study(scout + make_series(1, like=scout, **HEAD, **DOSE_PAGE) + chests)
    assert pacs.received == []
    assert sorted(job["reason"] for job in node.jobs()) == [
        "it is a localizer",
        "it is a screenshot or dose page",
        "no orbits were found",
        "out of order (3 attempts)",
    ]


def test_a_file_that_kills_every_worker_still_leaves_a_notice(node, pacs):
    node.start(**LONG)
    images = make_series(2, **HEAD)
    node.send(images[:1] + changed(images[1:], ImageComments="poison"))
    node.end_quiet_period()
    node.settle()
    (report,) = reports(pacs)
    assert report["notice"].startswith("The analysis could not be completed: the worker crashed")


def test_a_failure_on_the_same_images_leaves_the_answer_as_it_is(node, pacs):
    node.start(quiet_seconds=0.1)
    good, bad = make_series(1, **HEAD), make_series(1, **HEAD)
    node.process_study(good)
    (node.folder / "broken").touch()
    node.process_study(bad)
    node.process_study(recoded(good + bad))
    assert node.states() == ["analysed", "failed", "failed", "failed"]
    assert [bool(report["notice"]) for report in reports(pacs)] == [False, True]

    (node.folder / "broken").unlink()
    node.process_study(good + bad)
    assert [bool(report["notice"]) for report in reports(pacs)] == [False, True, False]
    assert reports(pacs)[2]["replaces"] == pacs.of_class(SR)[1].SOPInstanceUID


@pytest.mark.parametrize(("source", "call"), [({"mode": "manual"}, {}), ({}, BY_HAND)])
def test_each_series_that_a_person_sends_is_answered(node, pacs, source, call):
    node.settings["sources"][0] |= source
    node.settings["rules"] = [{"skip": True}]
    node.start()
    thin = make_series(1)
    thick = make_series(1, like=thin, SliceThickness=5)
    knee = make_series(1, like=thin, fate="skip", BodyPartExamined="KNEE")
    scout = make_series(1, like=thin, fate="skip", **SCOUT)
    study = thin + thick + knee + scout
    node.process_study(study, **call)
    node.process_study(pacs.received + study, **call)

    answers = sorted((r["series"], bool(r["notice"]), r["replaces"]) for r in reports(pacs))
    assert answers == sorted((i.SeriesInstanceUID, i in knee + scout, None) for i in study)
    assert {(job["mode"], *job["analyses"]) for job in node.jobs()} == {
        ("manual", "globes", "orbits", "masses")
    }


def test_a_series_sent_by_hand_after_its_routing_gains_masses(node, pacs):
    node.settings["sources"][0]["analyses"] = ["globes", "orbits"]
    node.start(quiet_seconds=0.1)
    first, late = make_series(2)
    node.process_study([first])
    node.process_study([first], **BY_HAND)
    node.process_study([late])
    assert [(report["analyses"], report["images"]) for report in reports(pacs)] == [
        (["orbits"], 1),
        (["orbits", "masses"], 1),
        (["orbits", "masses"], 2),
    ]
    assert_each_replaces_the_last(pacs)


def test_routing_after_a_hand_adds_no_lesser_result_and_spreads_no_masses(node, pacs, viewer):
    node.settings["sources"][0]["analyses"] = ["globes", "orbits"]
    node.add_source("VIEWER", viewer, mode="manual")
    node.start(quiet_seconds=0.1)
    through_pacs, through_viewer = make_series(1), make_series(1)
    node.process_study(through_pacs, **BY_HAND)
    node.process_study(through_viewer, calling="VIEWER")
    node.process_study(recoded(through_pacs + through_viewer))
    assert [report["analyses"] for report in reports(pacs)] == [["orbits", "masses"], ["orbits"]]
    assert [report["analyses"] for report in reports(viewer)] == [["orbits", "masses"]]
    assert {job["delivery"] for job in node.jobs()} == {"delivered"}


def test_a_correction_also_stops_what_a_person_is_waiting_for(node, pacs):
    pacs.stop()
    node.start(quiet_seconds=0.1)
    chosen = make_series(1)
    other = make_series(1, like=chosen)
    node.send(chosen, **BY_HAND)
    node.send(other)
    node.settle(deliveries=False)
    node.send(changed(other, PatientID="SECRET-RIGHT"))
    pacs.start()
    node.settle()
    assert [result.PatientID for result in pacs.received] == ["SECRET-RIGHT"] * 3


def test_a_person_goes_first_and_then_the_newest_study(node, pacs):
    pacs.stop()
    node.start(quiet_seconds=0.1)
    (node.folder / "pause").touch()
    first = make_series(1)
    node.send(first)
    wait_for(lambda: node.states() == ["running"])
    ages = [dated(days=900), dated(days=30), {}, dated(minutes=90), dated(minutes=5)]
    routed = [make_series(1, **age)[0] for age in ages]
    by_hand = make_series(1, **dated(days=2000))
    node.send(routed)
    node.send(by_hand, **BY_HAND)
    wait_for(lambda: node.states().count("queued") == 6)
    (node.folder / "pause").unlink()
    node.settle(deliveries=False)

    with (node.folder / "jobs.jsonl").open() as log:
        files = [json.loads(line)["files"][0].rsplit("/", 1)[1] for line in log]
    images = dict(node.sql("SELECT file, sop_uid FROM instances"))
    expected = [image.SOPInstanceUID for image in by_hand + routed[::-1]]
    assert [images[file] for file in files[1:]] == expected

    pacs.start()
    node.settle()
    order = by_hand + routed[:2:-1] + first + routed[2::-1]
    assert [report["series"] for report in reports(pacs)] == [i.SeriesInstanceUID for i in order]


def test_rules_choose_analyses_and_destinations_and_filter(node, pacs, viewer):
    node.add_destination("viewer", viewer)
    node.settings["rules"] = [
        {"when": {"called": "TUMOUR"}, "analyses": ["masses"], "reply_to": "viewer"},
        {"name": "old", "when": {"study_age_days": {"min": 30}}, "skip": True},
        {"name": "thick", "when": {"modality": "CT", "thickness_mm": {"min": 4}}, "skip": True},
        {"when": {"body_part": "orbit", "study_description": "mass"}, "analyses": "masses"},
    ]
    node.start()
    old = make_series(1, **dated(days=31))
    thick = make_series(1, SliceThickness=5)
    thick += changed(
        make_series(1, like=thick, **SCOUT), SeriesInstanceUID=thick[0].SeriesInstanceUID
    )
    orbit = make_series(1, BodyPartExamined="ORBIT", StudyDescription="CT ?Mass", **dated(days=1))
    node.process_study(old + thick + orbit + make_series(1))
    assert sorted(report["analyses"] for report in reports(pacs)) == [
        ["masses"],
        ["orbits", "masses"],
    ]
    assert {job["reason"] for job in node.jobs()} == {
        None,
        "the rule 'old' skips it",
        "the rule 'thick' skips it",
    }

    node.process_study(old, called="TUMOUR")
    assert [report["analyses"] for report in reports(viewer)] == [["masses"]]
    assert len(reports(pacs)) == 2
    assert "old: skipped" in node.command("check").stdout


def test_a_destination_gets_only_the_objects_that_it_takes(node, pacs):
    pacs.start(classes=[SR, SUMMARY])
    node.start()
    node.process_study(make_series(1))
    assert node.jobs()[0]["delivery"] == "held"
    node.stop()
    pacs.start(classes=[SEG, SR, SUMMARY])
    node.settings["destinations"]["pacs"]["objects"] = ["summary"]
    node.start()
    node.process_study(make_series(1))
    assert [result.SOPClassUID for result in pacs.received] == [SR, SUMMARY, SUMMARY]
    assert [job["delivery"] for job in node.jobs()] == ["delivered"] * 2
