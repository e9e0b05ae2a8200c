"""What `results.csv` says, and what it keeps to itself."""

import json
import re

import pytest

import batch
import made_up
from batch import renewed, save
from training.data.dicom_writer import FACE
from training.data.phantom import Eye, Head, Mass

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # pydicom's, on invalid values

FIRST_COLUMNS = """series_uid modality series_number description images outcome reason globes_status
globes_reason right_globe_ml left_globe_ml igvd_ml z flagged flag_reasons orbits_status
orbits_reason right_orbit_ml left_orbit_ml orbit_difference_ml seconds folder source masses_status
masses_reason mass_count mass_sides mass_volumes_ml mass_longest_mm mass_mean_hu mass_scores
mass_classes mass_notes"""
FIELD = {"extent": ((-72, 72), (-104, -8), (-34, 36)), "step_mm": 2.5}
STUDY = {"StudyInstanceUID": "1.2.3", "SliceThickness": 3}
IDENTIFIERS = "patient_id", "accession", "study_date"
PATIENTS = {
    "old": {"PatientAge": "097Y", "PatientID": "=SECRET()", "AccessionNumber": "SECRET,1"},
    "nearly": {"PatientAge": "089Y", "PatientID": "SECRET2", "StudyDate": "2024.01.02"},
    "born": {"PatientAge": "", "PatientBirthDate": "20060103", "PatientSex": "F"},
    "unknown": {"PatientAge": "", "PatientSex": ""},
    "mixed": {"AccessionNumber": "SECRET3"},
}
EXPECTED = {
    "old": ["'=SECRET()", "SECRET,1", "20240102"],
    "nearly": ["SECRET2", "", "20240102"],
    "born": ["PHANTOM", "", "20240102"],
    "unknown": ["PHANTOM", "", "20240102"],
    "mixed": ["", "SECRET3", "20240102"],
}


def by_source(out):
    return {row["source"].rsplit("/", 1)[1]: row for row in batch.read_table(out)}


@pytest.fixture(scope="module")
def out(orbitd, tmp_path_factory):
    root = tmp_path_factory.mktemp("table")
    batch.scan(root / "mass", Head(right=Eye(masses=(Mass(),))), **FIELD, **STUDY)
    batch.scan(root / "cut", Head(), step_mm=3, extent=((-72, 36), *FIELD["extent"][1:]))
    batch.run(orbitd, root, "--out", root / "out", check=True)
    return root / "out"


@pytest.mark.parametrize(
    ("name", "headline", "flagged", "globes_flagged"),
    [
        ("mass", "Flagged for review", "true", "false"),
        ("cut", "Globes not compared", "", ""),
    ],
)
def test_flagged_agrees_with_the_headline(out, name, headline, flagged, globes_flagged):
    row = by_source(out)[name]
    result = json.loads((out / row["folder"] / "result.json").read_text())
    assert result["summary"].startswith(headline)
    assert (row["flagged"], row["globes_flagged"]) == (flagged, globes_flagged)


def test_flagged_is_false_only_with_no_flag_and_true_for_a_globe(orbitd, out, tmp_path):
    files = sorted((out.parent / "mass").iterdir())
    cases = {"sound": {"files": files}, "gas": {"files": files, "gas": True}}
    sound, gas = made_up.write(orbitd, tmp_path, cases).values()
    assert sound.json["summary"].startswith("No flag") and gas.json["summary"].startswith("Flagged")
    cells = [(row["flagged"], row["globes_flagged"]) for row in batch.read_table(tmp_path)]
    assert cells == [("false", "false"), ("true", "true")]


def test_a_row_has_the_study_the_versions_and_every_measurement(out):
    row = by_source(out)["mass"]
    result = json.loads((out / row["folder"] / "result.json").read_text())
    assert list(row)[:33] == FIRST_COLUMNS.split() and not set(IDENTIFIERS) & set(row)
    assert not re.search("PHANTOM|2024-?01-?02", json.dumps([row, result]))
    keys = "study_uid", "age_years", "sex", "slice_thickness_mm", "slice_step_mm", "version"
    assert [row[key] for key in keys] == ["1.2.3", "40", "O", "3", "2.5", result["version"]]
    assert row["models"].split() == [f"{m['name']}:{m['version']}" for m in result["models"]]
    paired = [found for found in result["measurements"] if found["structure"] != "mass"]
    assert len(paired) >= 4 and float(row["mass_volumes_ml"]) > 0
    (mass,) = result["masses"]["found"]
    assert (row["mass_compartments"], row["mass_patterns"]) == (
        mass["compartment"],
        mass["pattern"],
    )
    for found in paired:
        what = f"{found['structure']}_{found['measure']}".removesuffix("_volume")
        unit = found["unit"].lower()
        difference = "igvd_ml" if what == "globe" else f"{what}_difference_{unit}"
        cells = row[f"right_{what}_{unit}"], row[f"left_{what}_{unit}"], row[difference]
        numbers = [float(cell) if cell else None for cell in cells]
        assert numbers == [found["right"], found["left"], found["difference"]]


@pytest.fixture
def archive(tmp_path):
    """Series that are quickly skipped."""
    image = batch.scan(tmp_path / "scan", extent=(*FACE[:2], (0, 2)))
    for number, (name, attributes) in enumerate(PATIENTS.items()):
        series = renewed(image) + (renewed(image) if name == "mixed" else [])
        for each in series:
            each.update(attributes | {"SeriesInstanceUID": f"1.2.3.{number}"})
        if name == "mixed":
            series[1].PatientID = "ANOTHER"
        save(tmp_path / "in" / name, series)
    return tmp_path / "in"


def identifiers(out):
    return {name: [row[key] for key in IDENTIFIERS] for name, row in by_source(out).items()}


def files_that_identify(out):
    files = (path for path in out.rglob("*") if path.is_file())
    return {p.name for p in files if any(w in p.read_text() for w in ("SECRET", "20240102"))}


def test_identifiers_reach_the_table_alone_and_no_age_passes_90(orbitd, archive):
    out = archive.with_name("out")
    finished = batch.run(orbitd, archive, "--out", out, "--identifiers", check=True)
    assert identifiers(out) == EXPECTED and files_that_identify(out) == {"results.csv"}
    assert "SECRET" not in finished.stdout + finished.stderr
    ages = {name: (row["age_years"], row["sex"]) for name, row in by_source(out).items()}
    assert ages == {
        "old": ("90", "O"),
        "nearly": ("89", "O"),
        "born": ("17.9", "F"),
        "unknown": ("", ""),
        "mixed": ("", "O"),
    }


def test_resumed_shards_add_and_drop_identifiers_without_analysing_again(orbitd, archive):
    out = archive.with_name("out")

    def run(shard, *options):
        return batch.run(orbitd, archive, "--out", out, "--shard", shard, *options, check=True)

    assert run("0/1").stdout.count(" -> ") == len(PATIENTS) and not files_that_identify(out)
    first = run("0/2", "--identifiers")
    blank = [name for name, cells in identifiers(out).items() if cells != EXPECTED[name]]
    assert blank and f"{len(blank)} rows of results.csv have no identifiers" in first.stderr
    assert all(identifiers(out)[name] == ["", "", ""] for name in blank)
    second = run("1/2", "--identifiers")
    assert identifiers(out) == EXPECTED and second.stderr == ""
    assert " -> " not in first.stdout + second.stdout + run("0/2").stdout
    assert "results.csv" not in files_that_identify(out) and len(by_source(out)) == len(PATIENTS)
    assert " -> " not in run("1/2").stdout and not files_that_identify(out)
