"""`orbitd resend` and `rerun`, and what is told of results that were replaced or are held."""

import contextlib
import json
import sqlite3

import pytest

from node_support import (
    BY_HAND,
    SEG,
    SR,
    SUMMARY,
    changed,
    fetch,
    free_port,
    make_series,
    notes,
    wait_for,
)


def uids(pacs):
    return [result.SOPInstanceUID for result in pacs.received]


def refusal(node, *arguments):
    answer = node.command(*arguments)
    assert answer.returncode == 1
    return answer.stderr


def test_resend_gives_the_same_objects_through_an_outage_and_a_kill(node, pacs):
    node.start(quiet_seconds=0.1)
    node.process_study(make_series(1))
    pacs.stop()
    assert node.ask("resend", 1) == node.ask("resend", 1) == {"objects": {"pacs": 3}}
    node.kill()
    assert "no node is running" in refusal(node, "resend", 1)
    pacs.start()
    node.start()
    node.settle()
    assert pacs.received[:3] == pacs.received[3:]
    assert [job["delivery"] for job in node.jobs()] == ["delivered"]

    node.settings["destinations"]["pacs"]["objects"] = ["sr"]
    node.reload()
    assert "pacs now, under their UIDs: 1" in node.command("resend", 1).stdout
    node.settle()
    assert pacs.received[6:] == [pacs.received[1]]


@pytest.mark.long
def test_a_result_that_is_replaced_while_it_waits_to_be_resent_stays_on_record(node, pacs):
    node.start(quiet_seconds=0.1)
    first, late = make_series(2)
    node.process_study([first])
    pacs.stop()
    node.ask("resend", 1)
    node.send([late])
    node.settle(deliveries=False)
    pacs.start()
    node.settle()
    old, new = pacs.of_class(SR)
    assert notes(new)["replaces"] == old.SOPInstanceUID
    replaced = node.ask("show", 1)["results"][0]
    assert [row["state"] for row in replaced["deliveries"]] == ["delivered"] * 3


def test_resend_refuses_what_does_not_hold_and_names_the_cure(node, pacs):
    node.settings["sources"].append({"ae_title": "TRIAL", "address": "127.0.0.1"})
    node.start(quiet_seconds=0.1)
    grown, corrected, doubted = make_series(2), make_series(1), make_series(2)
    for images in (grown[:1], grown, corrected, changed(corrected, PatientID="SECRET-RIGHT")):
        node.process_study(images)
    node.process_study(make_series(1, fate="skip"))
    node.process_study(make_series(1), calling="TRIAL")
    node.process_study(doubted[:1])
    node.stop()
    node.start(quiet_seconds=3600)
    node.send(doubted[1:])
    sent = uids(pacs)
    skipped, trial, doubt = (job["id"] for job in node.jobs()[-3:])
    for job, words in {
        1: "replaced, and is not sent again; 'orbitd resend 2'",
        3: "withdrawn",
        skipped: "no result to send (it is skipped)",
        trial: "--reply-to NAME",
        doubt: "in doubt",
        99: "there is no job 99\n",
    }.items():
        assert words in refusal(node, "resend", job)
    assert "another patient ID" in refusal(node, "rerun", 3)
    assert node.ask("status")["destinations"][0]["pending"] == 0 and uids(pacs) == sent


@pytest.mark.long
def test_lost_objects_are_made_anew_by_a_rerun(node, pacs):
    node.start(quiet_seconds=0.1)
    node.process_study(make_series(1))
    (node.data / "attempts" / "1" / "seg.dcm").unlink()
    assert "'orbitd rerun 1'" in refusal(node, "resend", 1)
    assert not node.ask("rerun", 1)["unchanged"]
    node.settle()
    assert len(set(uids(pacs))) == 6


def test_rerun_sends_only_what_has_changed_and_says_so(node, pacs):
    node.start(quiet_seconds=0.1)
    node.process_study(make_series(1))
    assert "Job 2, analysed: right 7.9 mL" in (said := node.command("rerun", 1).stdout)
    assert "unchanged" in said and "'orbitd resend 2'" in said
    assert node.ask("show", 2)["same_as"] == 1

    (node.folder / "broken").touch()
    failed = node.command("rerun", 1)
    assert failed.returncode == 1 and "failed: out of order\nThere is no new" in failed.stdout
    (node.folder / "broken").unlink()
    node.settle()
    assert len(pacs.received) == 3

    (node.folder / "new model").touch()
    assert "new result" in node.command("rerun", 2).stdout
    node.settle()
    old, new = pacs.of_class(SR)
    assert notes(new)["replaces"] == old.SOPInstanceUID

    (node.folder / "pause").touch()
    for _ in range(2):
        assert "will be analysed again" in node.command("rerun", 1, "--no-wait").stdout
    node.kill()
    (node.folder / "pause").unlink()
    node.start()
    node.settle()
    assert node.states() == ["analysed"] * 2 + ["failed"] + ["analysed"] * 2
    assert len(pacs.received) == 6


@pytest.mark.long
def test_a_rerun_does_not_take_over_the_old_result_of_a_series_sent_by_hand(node, pacs):
    node.settings["sources"][0]["analyses"] = ["globes", "orbits"]
    node.start(quiet_seconds=0.1)
    images = make_series(1)
    node.process_study(images, **BY_HAND)
    node.process_study(images)
    (node.folder / "new model").touch()
    assert not node.ask("rerun", 2)["unchanged"]
    node.settle()
    old, new = pacs.of_class(SR)
    assert notes(new)["replaces"] == old.SOPInstanceUID and "masses" in notes(new)["analyses"]


@pytest.mark.long
def test_once_images_or_records_have_gone_the_cure_is_a_fetch(node):
    node.settings["retention"] = {"images_days": 0.2 / 86400}
    node.start(quiet_seconds=0.1)
    images = make_series(1)
    node.process_study(images)
    wait_for(lambda: not node.spool())
    assert f"'orbitd fetch {images[0].StudyInstanceUID}'" in refusal(node, "rerun", 1)
    node.stop()
    node.settings["retention"]["records_days"] = 0.2 / 86400
    node.start()
    wait_for(lambda: not node.jobs())
    assert "were deleted after their time. Send the study" in refusal(node, "resend", 1)


def test_a_routed_result_that_one_sent_by_hand_replaced_is_marked(node, pacs, viewer):
    node.settings["sources"][0]["analyses"] = ["globes", "orbits"]
    node.add_source("VIEWER", viewer, mode="manual")
    node.start(quiet_seconds=0.1)
    images, elsewhere = make_series(1), make_series(1)
    node.process_study(images)
    node.process_study(images, **BY_HAND)
    shown = node.command("show", 1).stdout
    assert "Result of job 1, replaced by job 2" in shown and "Result of job 2, current" in shown
    by_hand, routed = node.ask("why")["studies"]
    assert (by_hand["outcome"], routed["outcome"]) == ("analysed", "replaced")
    assert routed["result"] is None and "Replaced by the result of job 2." in routed["delivery"]
    assert "'orbitd resend 2'" in refusal(node, "resend", 1)

    node.process_study(elsewhere)
    node.process_study(elsewhere, calling="VIEWER")
    assert [job["delivery"] for job in node.jobs()] == ["replaced"] + ["delivered"] * 4

    # Where an earlier release made two results of the same findings, each case must keep its own.
    with contextlib.closing(sqlite3.connect(node.data / "orbitd.db", autocommit=True)) as database:
        database.execute("UPDATE jobs SET findings = json_remove(findings, '$.flags')")
    assert "The result of job 2 has replaced this one." in node.command("rerun", 1).stdout
    orders = (node.folder / "jobs.jsonl").read_text().splitlines()[-2:]
    own = node.sql("SELECT fingerprint FROM jobs WHERE id <= 2 ORDER BY id DESC")
    assert [(next(iter(json.loads(order)["earlier"])),) for order in orders] == own


def test_held_objects_are_a_problem_with_a_cure(node, pacs):
    pacs.start(classes=[SR, SUMMARY])
    node.start(quiet_seconds=0.1, http=f"127.0.0.1:{free_port()}")
    node.process_study(make_series(1))
    for said in (node.command("status").stdout, node.command("why").stdout):
        assert "until 'orbitd retry 1': the destination refuses SegmentationStorage" in said
        assert "leave seg out of its 'objects:'" in said
    assert 'orbitd_destination_failing{destination="pacs"} 0' in fetch(node, "/metrics")[1]
    node.settings["destinations"]["pacs"]["objects"] = ["sr", "summary"]
    node.reload()
    wait_for(lambda: node.ask("status")["destinations"][0]["problem"] is None)
    assert not pacs.of_class(SEG)
