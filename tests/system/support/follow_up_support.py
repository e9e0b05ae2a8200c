"""Several studies of one patient, and what their reports say of one another."""

from pathlib import Path

import pydicom
from pydicom.uid import generate_uid

import batch
from node_support import changed

BORN = {"PatientBirthDate": "19700506"}
NEAR_THE_EYES = {"pixel_mm": 1.5, "extent": ((-72, 72), (-104, 0), (-30, 30))}


def later_study(images, date):
    return changed(batch.renewed(images), StudyInstanceUID=generate_uid(), StudyDate=date)


def _read(report):
    return pydicom.dcmread(report) if isinstance(report, Path) else report


def report_text(report):
    return "\n".join(e.value for e in _read(report).iterall() if e.keyword == "TextValue")


def tracking_uids(report):
    """By tracking identifier, which is the first item of each group."""
    contents = (e.value for e in _read(report).iterall() if e.keyword == "ContentSequence")
    return {
        items[0].TextValue: items[1].UID
        for items in contents
        if "TextValue" in items[0] and items[0].ConceptNameCodeSequence[0].CodeValue == "112039"
    }
