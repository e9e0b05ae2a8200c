"""A result that was stored under schema 6 is not sent again for its wording or its fingerprint."""

import contextlib
import hashlib
import json
import sqlite3

import pytest

import batch
from node_support import changed

pytestmark = pytest.mark.small_models

MEMBERS = "series_uid modality outcome reason globes orbits masses seconds summary notes"
IDENTIFIERS = (
    "PatientName PatientID IssuerOfPatientID StudyInstanceUID AccessionNumber StudyID "
    "PatientBirthDate PatientSex PatientAge StudyDate StudyTime StudyDescription "
    "ReferringPhysicianName"
)


def store_as_released(node, images, change):
    """There the fingerprint was a digest of the findings with their wording."""
    ((findings,),) = node.sql("SELECT findings FROM jobs")
    earlier = {key: json.loads(findings)[key] for key in MEMBERS.split()}
    earlier |= {"summary": "In other words.", "seconds": {"total": None}}
    earlier["globes"] |= change
    text = json.dumps(earlier, separators=(",", ":"))
    text += "".join(f"{images[0].get(keyword, '')}\n" for keyword in IDENTIFIERS.split())
    text += "".join(f"{image.SOPInstanceUID}\0" for image in images)
    fingerprint = hashlib.sha256(text.encode()).hexdigest() + "+orbits"
    with contextlib.closing(sqlite3.connect(node.data / "orbitd.db")) as database, database:
        database.execute(
            "UPDATE jobs SET findings = ?, fingerprint = ?", (json.dumps(earlier), fingerprint)
        )


@pytest.mark.parametrize(
    ("finding", "attributes", "results"),
    [({}, {}, 1), ({"left_ml": 1.5}, {}, 2), ({}, {"PatientName": "Other^Name"}, 2)],
    ids=["the same", "another volume", "another name"],
)
def test_only_a_change_gives_a_second_result(
    real_node, pacs, tmp_path, finding, attributes, results
):
    images = batch.scan(tmp_path / "in", pixel_mm=1.5, extent=((-72, 72), (-104, 0), (-30, 30)))
    real_node.settings["sources"][0]["analyses"] = ["globes", "orbits"]
    real_node.start()
    real_node.process_study(images)
    objects = len(pacs.received)
    real_node.stop()
    store_as_released(real_node, images, finding)
    real_node.start()
    real_node.process_study(changed(images, ImageComments="other bytes", **attributes))
    assert real_node.states() == ["analysed"] * 2 and len(pacs.received) == results * objects > 0
