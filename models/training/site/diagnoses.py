"""Reads the table of tissue diagnoses, as a spreadsheet saves it."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from training.site import SiteError
from training.site.patients import patient_key

BENIGN, MALIGNANT, NO_MASS = CLASSES = ("benign", "malignant", "none")

# Each column's headings, without case, spaces or punctuation. The first that is there counts.
_HEADINGS = (
    ("patientid", "mrn", "patient", "id"),
    ("diagnosis", "tissuediagnosis", "histology", "pathology"),
    ("class",),
)
# Only a whole cell is matched: "pseudolymphoma" and "no lymphoma" are not malignant.
_KNOWN = {
    BENIGN: r"benign|(cavernous )?h(a?e|æ)mangioma|cavernous venous malformation",
    MALIGNANT: r"malignant|(malt )?lymphoma",
    NO_MASS: r"none|no mass",
}


@dataclass(frozen=True)
class Diagnosis:
    name: str
    kind: str  # one of CLASSES


def read_diagnoses(path: Path, patients: Collection[str]) -> dict[str, Diagnosis]:
    """By the keys of the patients that have scans."""
    found: dict[str, Diagnosis] = {}
    for line, (patient_id, name, kind) in _rows(path):
        where, key = f"{path}, line {line}", _key(patient_id, patients)
        if key not in patients and re.fullmatch(r"\d([.,]\d+)?e\+\d+", key):
            raise SiteError(
                f"{where}: the spreadsheet has rounded the ID to {patient_id}. Format the column "
                "as text, and enter the IDs again"
            )
        if key not in patients:
            print(f"{where}: passed over, since no series has the Patient ID '{patient_id}'")
        elif name or kind:
            diagnosis = _diagnosis(name.lower(), kind.lower(), where)
            if found.setdefault(key, diagnosis) != diagnosis:
                raise SiteError(f"{where}: patient {patient_id} has another diagnosis further up")
    return found


def _key(cell: str, patients: Collection[str]) -> str:
    """A spreadsheet may also guard an ID as '0123 or ="0123", or show it as 123.00 or 1,234."""
    text = cell.strip("='\"")
    if number := re.fullmatch(r"(\d+|\d{1,3}(?:[.,' ]\d{3})+)(?:[.,]00?)?", text):
        text = re.sub(r"\D", "", number[1])
    return patient_key(cell if patient_key(cell) in patients else text)


def _diagnosis(name: str, given: str, where: str) -> Diagnosis:
    known = next((kind for kind, names in _KNOWN.items() if re.fullmatch(names, name)), None)
    if given and given not in CLASSES:
        raise SiteError(f"{where}: the class '{given}' must be benign, malignant or none")
    if given and known not in (given, None):
        raise SiteError(f"{where}: '{name}' and the class '{given}' contradict each other")
    if not (kind := given or known):
        raise SiteError(
            f"{where}: say in a column named class whether '{name}' is benign, malignant or none"
        )
    return Diagnosis(name or kind, kind)


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each row below the headings that is not blank, as its line and its three cells."""
    text = _text(path.read_bytes())
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        columns = next(filter(None, map(_columns, reader)), None)
        if columns:
            for row in reader:
                cells = [" ".join(row[i].split()) if 0 <= i < len(row) else "" for i in columns]
                if any(cells) and _columns(row) != columns:
                    yield reader.line_num, cells
            return
    raise SiteError(f"{path} has no row with the headings 'Patient ID' and 'Diagnosis'")


def _columns(row: list[str]) -> list[int] | None:
    cells = [re.sub(r"[^a-z]", "", cell.lower()) for cell in row]
    columns = [next((cells.index(h) for h in names if h in cells), -1) for names in _HEADINGS]
    return columns if columns[0] >= 0 and max(columns[1:]) >= 0 else None


def _text(data: bytes) -> str:
    """The three encodings in which Excel saves text."""
    if data.startswith(b"PK\3\4"):
        raise SiteError("the diagnoses are in a workbook: save them as CSV")
    try:
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")
