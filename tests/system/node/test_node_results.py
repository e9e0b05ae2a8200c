"""One current result for each case, whatever is sent again, late or corrected."""

import pytest
from pydicom import uid

from node_support import (
    RESULT_CLASSES,
    SEG,
    SR,
    changed,
    fetch,
    free_port,
    joined,
    make_series,
    notes,
    recoded,
    wait_for,
)


def wait_until_running(node):
    wait_for(lambda: "running" in node.states())


def test_a_study_is_answered(node, pacs):
    node.start()
    node.process_study(make_series())
    assert tuple(result.SOPClassUID for result in pacs.received) == RESULT_CLASSES
    assert notes(pacs.received[1])["replaces"] is None
    (job,) = node.jobs()
    assert (job["state"], job["delivery"], job["images"]) == ("analysed", "delivered", 3)


def test_a_source_without_reply_to_gets_nothing(node, pacs):
    del node.settings["sources"][0]["reply_to"]
    node.start()
    node.process_study(make_series())
    assert [(job["state"], job["delivery"]) for job in node.jobs()] == [
        ("analysed", "no_destination")
    ]
    assert pacs.received == []


def test_a_late_slice_gives_a_result_that_names_the_one_it_replaces(node, pacs):
    node.start()
    images = make_series(3)
    node.process_study(images[:2])
    node.process_study(images[2:])
    first, second = pacs.of_class(SR)
    assert notes(second)["images"] == 3
    assert notes(second)["replaces"] == first.SOPInstanceUID
    assert [job["delivery"] for job in node.jobs()] == ["replaced", "delivered"]


def test_a_result_names_the_last_one_that_went_out(node, pacs):
    node.start()
    images = make_series(3)
    node.process_study(images[:1])
    pacs.stop()
    for image in images[1:]:
        node.send([image])
        node.settle(deliveries=False)
    pacs.start()
    node.settle()
    first, last = pacs.of_class(SR)
    assert (notes(last)["images"], notes(last)["replaces"]) == (3, first.SOPInstanceUID)


def test_a_slice_during_the_analysis_supersedes_it(node, pacs):
    node.start()
    images = make_series(3)
    (node.folder / "pause").touch()
    node.send(images[:2])
    wait_until_running(node)
    node.send(images[2:])
    (node.folder / "pause").unlink()
    node.settle()
    assert node.states() == ["superseded", "analysed"]
    assert [notes(report)["images"] for report in pacs.of_class(SR)] == [3]


def test_results_routed_back_and_a_study_sent_again_start_nothing(node, pacs):
    node.start()
    images = make_series()
    node.process_study(images)
    node.process_study(pacs.received + images)
    assert (len(node.jobs()), len(pacs.received), len(node.spool())) == (1, 3, 3)


def test_a_failed_study_that_is_sent_again_gets_a_fresh_job(node, pacs):
    node.start()
    images = make_series()
    (node.folder / "broken").touch()
    node.process_study(images)
    assert [job["reason"] for job in node.jobs()] == ["out of order"]
    (node.folder / "broken").unlink()
    node.process_study(images)
    assert node.states() == ["failed", "analysed"]
    assert len(pacs.received) == 3


@pytest.mark.parametrize(
    ("keyword", "member", "fate"),
    [("PatientID", "patient_id", "withdrawn"), ("AccessionNumber", "accession", "replaced")],
)
def test_a_corrected_identity(node, pacs, keyword, member, fate):
    node.start()
    pacs.answer = lambda dataset: 0 if dataset.SOPClassUID == SEG else 0xA700
    images = make_series()
    node.send(images)
    wait_for(lambda: pacs.received)
    node.send(changed(images, **{keyword: "SECRET-RIGHT"}))
    wait_for(lambda: len(pacs.received) == 2)
    pacs.answer = lambda dataset: 0
    node.settle()

    wrong = images[0].get(keyword)
    assert [result.get(keyword) for result in pacs.received] == [wrong] + ["SECRET-RIGHT"] * 3
    old, new = node.ask("show", node.jobs()[-1]["id"])["results"]
    assert (old["state"], old[member], new[member]) == (fate, wrong, "SECRET-RIGHT")
    assert [row["state"] for row in old["deliveries"]] == ["delivered", "cancelled", "cancelled"]


def test_a_series_left_behind_by_a_correction_is_not_answered_for_the_wrong_patient(node, pacs):
    node.start()
    thin = make_series(1)
    thick = make_series(1, like=thin, SliceThickness=5)
    node.process_study(thin + thick)
    node.process_study(changed(thin, PatientID="SECRET-RIGHT"))
    assert [report.PatientID for report in pacs.of_class(SR)] == ["SECRET-ID", "SECRET-RIGHT"]
    (left_behind,) = node.ask("show", 1)["series"]
    assert left_behind["reason"] == "its study was sent again under another patient ID"

    node.process_study(thick)
    last = pacs.of_class(SR)[-1]
    assert (last.PatientID, notes(last)["series"]) == ("SECRET-ID", thick[0].SeriesInstanceUID)


def test_a_series_left_behind_before_any_analysis_has_a_visible_reason(node):
    node.start(quiet_seconds=3600)
    moved = make_series(1)
    left = make_series(1, like=moved)
    node.send(moved + left + changed(moved, PatientID="SECRET-RIGHT"))
    node.end_quiet_period()
    node.settle()
    (job,) = [job for job in node.jobs() if job["series_uid"] == left[0].SeriesInstanceUID]
    assert job["state"] == "skipped" and "another patient ID" in job["reason"]


def test_a_correction_of_any_series_stops_what_is_unsent_for_the_wrong_patient(node, pacs):
    pacs.stop()
    node.start()
    thin = make_series(1)
    thick = make_series(1, like=thin, SliceThickness=5)
    node.send(thin + thick)
    node.settle(deliveries=False)
    node.send(changed(thick, PatientID="SECRET-RIGHT"))
    pacs.start()
    node.settle()
    assert [result.PatientID for result in pacs.received] == ["SECRET-RIGHT"] * 3


def test_a_study_being_moved_gets_no_new_result_under_its_old_uid(node, pacs):
    node.start()
    thin = make_series(1)
    thick = make_series(1, like=thin, SliceThickness=5)
    old, new = thin[0].StudyInstanceUID, uid.generate_uid()
    node.process_study(thin + thick)
    node.stop()
    node.start(quiet_seconds=3600)
    node.send(changed(thin, StudyInstanceUID=new))
    assert len(node.jobs()) == 1
    node.send(changed(thick, StudyInstanceUID=new))
    node.end_quiet_period()
    node.settle()
    assert [report.StudyInstanceUID for report in pacs.of_class(SR)] == [old, new]
    assert [job["delivery"] for job in node.jobs()] == ["withdrawn", "delivered"]


@pytest.mark.parametrize("mode", ["auto", "manual"])
def test_another_source_gets_the_existing_result_under_the_same_uids(node, pacs, viewer, mode):
    node.settings["sources"][0]["analyses"] = ["globes", "orbits"]
    node.add_source("VIEWER", viewer, mode=mode, analyses=["globes", "orbits"])
    node.start()
    images = make_series()
    node.process_study(images)
    assert viewer.received == []
    node.process_study(recoded(images), calling="VIEWER")
    assert len(pacs.received) == 3
    assert viewer.received == pacs.received


def test_two_patients_in_one_series_are_never_mixed(node, pacs):
    node.start()
    images = make_series(4)
    node.process_study(images[:1] + changed(images[1:], PatientID="SECRET-OTHER"))
    assert "more than one patient" in node.jobs()[-1]["reason"]
    assert all(notes(result)["images"] == 1 for result in pacs.received)


def test_ct_and_mr_of_one_study_are_answered_apart(node, pacs):
    node.start()
    ct = make_series()
    node.process_study(ct + make_series(like=ct, SOPClassUID=uid.MRImageStorage))
    assert sorted(job["modality"] for job in node.jobs()) == ["CT", "MR"]
    assert len(pacs.of_class(SR)) == 2


def test_without_both_globes_the_fullest_result_counts(node, pacs):
    node.start()
    partial = make_series(fate="one globe")
    node.process_study(partial + make_series(like=partial, SliceThickness=5, fate="skip"))
    assert node.states() == ["analysed", "skipped"]
    assert [notes(sr)["series"] for sr in pacs.of_class(SR)] == [partial[0].SeriesInstanceUID]


def test_a_mass_does_not_outrank_a_collapsed_globe_and_is_shown_by_its_term(node, pacs):
    thin = make_series(fate="cut globe and a mass")
    thick = make_series(like=thin, SliceThickness=5, fate="one globe")
    others = [make_series(fate=f"two globes and a {term}") for term in ("mass", "mass-like region")]
    node.settings["node"]["http"] = f"127.0.0.1:{free_port()}"
    node.process_at_once(thin + thick + joined(others))
    assert {notes(report)["series"] for report in pacs.of_class(SR)} == {
        images[0].SeriesInstanceUID for images in (thick, *others)
    }
    for shown in node.command("why").stdout, fetch(node, "/")[1]:
        assert shown.count("FLAGGED") == 3
        assert shown.count("; masses: 1") == shown.count("; mass-like regions: 1") == 1


def test_a_result_that_no_longer_holds_is_not_sent(node, pacs):
    node.start()
    pacs.stop()
    images = make_series(3)
    for part in images[:2], changed(images[2:], ImageComments="skip"):
        node.send(part)
        node.settle(deliveries=False)
    pacs.start()
    node.settle()
    assert [job["delivery"] for job in node.jobs()] == ["replaced", "delivered"]
    assert [notes(result)["notice"] for result in pacs.received] == ["no orbits were found"] * 2
    assert notes(pacs.received[0])["replaces"] is None
