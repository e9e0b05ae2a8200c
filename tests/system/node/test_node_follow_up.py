"""Which of a node's results is a prior, and what becomes of a result that cites a wrong one."""

import contextlib
import sqlite3

import pytest

import batch
from follow_up_support import BORN, NEAR_THE_EYES, later_study, report_text, tracking_uids
from node_support import SR, changed, wait_for

pytestmark = pytest.mark.small_models

NONE = "This node has no comparable study."
FIRST, SECOND, THIRD = "20220102", "20230102", "20240102"


@pytest.fixture(scope="module")
def head(tmp_path_factory):
    return batch.scan(tmp_path_factory.mktemp("head"), **NEAR_THE_EYES, **BORN)


@pytest.fixture
def studies(real_node, head):
    """Two studies, of which the second has been compared with the first."""
    real_node.start()
    both = [changed(later_study(head, date), AccessionNumber=date) for date in (FIRST, SECOND)]
    for images in both:
        real_node.process_study(images)
    return both


def reports(pacs, date):
    return [report for report in pacs.of_class(SR) if report.AccessionNumber == date]


def cited(pacs, date):
    """The year of the prior in each report that a study got, or None."""
    texts = map(report_text, reports(pacs, date))
    return [None if NONE in t else int(t.split("Since the study of ")[1][:4]) for t in texts]


def job_of(node, date):
    return node.ask("jobs", "--accession", date)[0]


def age(node, date, days):
    node.stop()
    with contextlib.closing(sqlite3.connect(node.data / "orbitd.db")) as database, database:
        database.execute(
            "UPDATE cases SET touched_at = touched_at - ? WHERE study_date = ?",
            (days * 86400, date),
        )
    node.start()


def test_the_prior_is_the_latest_earlier_study_in_any_order_of_arrival(real_node, pacs, head):
    real_node.start()
    for date in (SECOND, FIRST, THIRD):
        real_node.process_study(changed(later_study(head, date), AccessionNumber=date))
    assert [cited(pacs, date) for date in (FIRST, SECOND, THIRD)] == [[None], [None], [2023]]
    assert job_of(real_node, THIRD)["findings"]["follow_up"]["prior"]["date"] == "2023-01-02"
    real_node.ask("rerun", job_of(real_node, SECOND)["id"])
    real_node.settle()
    assert cited(pacs, SECOND) == [None, 2022] and cited(pacs, THIRD) == [2023]

    real_node.process_study(changed(later_study(head, THIRD), PatientBirthDate="19710506"))
    assert cited(pacs, "") == [None]
    real_node.stop()
    assert b"19700506" not in b"".join(p.read_bytes() for p in real_node.data.glob("orbitd.db*"))
    assert (real_node.data / "patients.key").stat().st_mode & 0o077 == 0


def test_what_changes_nothing_sends_nothing(real_node, pacs, studies):
    real_node.process_study(changed(studies[0], ImageComments="other bytes"))
    assert real_node.ask("rerun", job_of(real_node, SECOND)["id"])["unchanged"]
    real_node.process_study(changed(later_study(studies[0], "20220601"), AccessionNumber="more"))
    sent = tracking_uids(reports(pacs, FIRST)[0])
    assert (
        tracking_uids(reports(pacs, "more")[0]) == tracking_uids(reports(pacs, SECOND)[0]) == sent
    )

    for date in (FIRST, "20220601"):
        age(real_node, date, 100)
    wait_for(lambda: real_node.sql("SELECT count(*) FROM cases") == [(1,)])
    assert real_node.ask("rerun", job_of(real_node, SECOND)["id"])["unchanged"]
    assert cited(pacs, FIRST) == [None] and cited(pacs, SECOND) == [2022]


@pytest.mark.parametrize(
    ("correction", "priors"),
    [
        ({"PatientID": "another"}, [2022, None]),
        ({"PatientBirthDate": "19710506"}, [2022, None]),
        ({"StudyDate": "20210102"}, [2022, 2021]),
        ({"PatientName": "Spelt^Otherwise"}, [2022]),
    ],
    ids=["ID", "birth date", "study date", "name"],
)
def test_a_result_is_made_again_once_its_prior_is_corrected(
    real_node, pacs, studies, correction, priors
):
    real_node.process_study(changed(studies[0], **correction))
    assert cited(pacs, SECOND) == priors
    *earlier, latest = reports(pacs, SECOND)
    assert all(f"earlier one, SR {sr.SOPInstanceUID}" in report_text(latest) for sr in earlier)
    assert not job_of(real_node, SECOND)["prior_withdrawn"]


def test_without_its_images_such_a_result_is_marked_until_they_come(real_node, pacs, studies):
    age(real_node, SECOND, 10)
    wait_for(lambda: real_node.sql("SELECT max(emptied) FROM cases") == [(1,)])
    real_node.process_study(changed(studies[0], PatientID="another"))
    assert "COMPARISON IS VOID" in real_node.command("why", SECOND).stdout
    refusal = real_node.command("resend", job_of(real_node, SECOND)["id"])
    assert refusal.returncode == 1 and "prior was corrected" in refusal.stderr
    real_node.process_study(studies[1])
    assert cited(pacs, SECOND) == [2022, None]
    assert "VOID" not in real_node.command("why", SECOND).stdout


def test_a_damaged_key_is_named(real_node):
    real_node.data.mkdir(mode=0o700)
    (real_node.data / "patients.key").write_text("")
    refusal = real_node.command("serve")
    assert refusal.returncode == 1 and "patients.key is damaged" in refusal.stderr
