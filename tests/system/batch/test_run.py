"""`orbitd run` as a command, and the worker's answers to its parent."""

import json
import os
import pty
import shutil
import socket
import struct
import subprocess

import pydicom
import pytest
from pydicom.fileset import FileSet
from pydicom.uid import ComprehensiveSRStorage, ImplicitVRLittleEndian

import batch
import dicom_checks
from batch import renewed, save
from malformed import nested

pytestmark = [
    pytest.mark.small_models,
    pytest.mark.filterwarnings("ignore::UserWarning"),  # pydicom's, on invalid values
]


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    return batch.scan(tmp_path_factory.mktemp("scan"))


def short_of_stack(orbitd, folder):
    """A copy whose header reader is crashed by deep nesting before the limit on it is reached."""
    (folder / "bin").mkdir()
    shutil.copy(orbitd, folder / "bin" / "real")
    for name, kilobytes, program in [
        ("orbitd", 192, folder / "bin" / "real"),
        ("orbitd-worker", 8192, orbitd.with_name("orbitd-worker")),
    ]:
        script = folder / "bin" / name
        script.write_text(f'#!/bin/sh\nulimit -S -s {kilobytes}\nexec "{program}" "$@"\n')
        script.chmod(0o755)
    return folder / "bin" / "orbitd"


def countless(group):
    """A private sequence with more items than can be parsed in a tenth of a second."""
    items = struct.pack("<HHI", 0xFFFE, 0xE000, 0) * 1_000_000
    return struct.pack("<HH2sHI", group, 0x1001, b"SQ", 0, len(items)) + items


def insert_before(path, group, element, data):
    content = path.read_bytes()
    at = content.index(struct.pack("<HH", group, element), 132)
    path.write_bytes(content[:at] + data + content[at:])


def test_an_exported_disc_is_taken_as_it_is_and_can_be_run_again(orbitd, images, tmp_path):
    disc = FileSet()
    scout = renewed(images[:1])[0]
    scout.SeriesNumber, scout.ImageType = 1, ["ORIGINAL", "PRIMARY", "LOCALIZER"]
    for image in [*images, scout]:
        disc.add(image)
    disc.write(tmp_path)
    (tmp_path / "AUTORUN.INF").write_text("[autorun]\r\nopen=viewer.exe\r\n")
    (tmp_path / "IHE_PDI").mkdir()
    (tmp_path / "IHE_PDI" / "IM000001.JPG").write_bytes(b"\xff\xd8\xff\xe0" + bytes(500))
    (tmp_path / "._IM000001.dcm").write_bytes(b"\0\5\x16\7" + bytes(500))
    shutil.copy(tmp_path / "DICOMDIR", tmp_path / "IHE_PDI" / "dicomdir.bak")
    images[20].save_as(tmp_path / "IHE_PDI" / "KEY")
    (tmp_path / "IHE_PDI" / "KEY").write_bytes((tmp_path / "IHE_PDI" / "KEY").read_bytes()[132:])
    (tmp_path / "viewer.exe").write_bytes(b"MZ" + bytes(5000))
    (tmp_path / "empty").touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    shutil.copytree(tmp_path / "PT000000", tmp_path / os.fsdecode(b"copi\xe9"))

    reports = []
    for _ in range(2):
        finished = batch.run(orbitd, ".", "--out", "results", cwd=tmp_path, env={})
        assert (finished.returncode, finished.stderr) == (0, "")
        result, localizer = batch.read_results(tmp_path / "results")
        assert "localizer" in localizer.json["reason"]
        assert result.json["summary"] in finished.stdout
        assert result.left_out == {"a second copy of an image": len(images) + 1}
        reports.append(pydicom.dcmread(result.folder / "sr.dcm").SOPInstanceUID)
    assert reports[0] != reports[1]

    row, _ = batch.read_table(tmp_path / "results")
    assert (float(row["right_globe_ml"]), float(row["left_globe_ml"])) == result.volumes
    assert (row["outcome"], row["flagged"], row["images"]) == ("analysed", "true", "40")

    (result.folder / "notes.txt").touch()
    one_file = next(iter(disc)).path
    assert batch.run(orbitd, one_file, "--out", tmp_path / "results").returncode == 0
    assert sorted(path.name for path in result.folder.iterdir()) == ["notes.txt", "result.json"]


def test_text_of_the_source_never_becomes_a_path_or_a_formula(orbitd, images, tmp_path):
    uids = ["../../escaped", "..", "1.2/3"]
    for number, series_uid in enumerate(uids):
        series = renewed(images[:1])
        series[0].SeriesInstanceUID = series_uid
        series[0].SpecificCharacterSet = "ISO_IR 100"
        series[0].SeriesDescription = '=1+1,"Schädel"'
        save(tmp_path / "in" / str(number), series)
    out = tmp_path / "a" / "b" / "out"
    assert batch.run(orbitd, tmp_path / "in", "--out", out).returncode == 0
    assert [path.parent.parent for path in tmp_path.rglob("result.json")] == [out] * 3
    assert [result.json["series_uid"] for result in batch.read_results(out)] == uids
    assert batch.read_table(out)[0]["description"] == '\'=1+1,"Schädel"'


def test_a_file_that_crashes_the_parser_costs_only_its_own_series(orbitd, images, tmp_path):
    early = save(tmp_path / "in" / "a", renewed(images[:1]))[0]
    insert_before(early, 0x0010, 0x0010, nested(0x0009, 200_000))
    late = save(tmp_path / "in" / "b", renewed(images[:3]))[1]
    insert_before(late, 0x7FE0, 0x0010, nested(0x0029, 200_000))
    save(tmp_path / "in" / "c", images)

    program = short_of_stack(orbitd, tmp_path)
    finished = batch.run(program, tmp_path / "in", "--out", tmp_path / "out")
    assert finished.returncode == 1
    assert f"{early} is damaged: its reader crashed" in finished.stderr
    failed, sound = batch.read_results(tmp_path / "out")
    assert (failed.json["outcome"], sound.json["outcome"]) == ("failed", "analysed")
    assert f"{late.name} is damaged" in failed.json["reason"]
    assert failed.json["globes"]["flagged"] is None and failed.volumes == (None, None)
    assert failed.json["masses"]["status"] == failed.json["orbits"]["status"] == "not_attempted"


def test_a_worker_that_passes_its_deadline_is_replaced(orbitd, images, tmp_path):
    slow = save(tmp_path / "in" / "a", renewed(images[:1]))[0]
    insert_before(slow, 0x7FE0, 0x0010, countless(0x0029))
    save(tmp_path / "in" / "b", images[:1])
    (tmp_path / "config.yaml").write_text("analysis: {job_seconds: 0.1}\n")
    finished = batch.run(orbitd, "in", "--out", "out", "-c", "config.yaml", cwd=tmp_path)
    assert finished.returncode == 1
    late, following = batch.read_results(tmp_path / "out")
    assert "because the worker" in late.json["reason"]
    assert following.json["series_uid"] == images[0].SeriesInstanceUID


def test_progress_shows_on_a_terminal(orbitd, images, tmp_path):
    save(tmp_path / "in", images[:1])
    screen, terminal = pty.openpty()
    subprocess.run([orbitd, "run", "in", "--out", "out"], cwd=tmp_path, stderr=terminal, check=True)
    os.close(terminal)
    shown = os.read(screen, 4096).decode()
    os.close(screen)
    assert "Reading headers" in shown and "] 1 of 1" in shown


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["in"], 2, "--out"),
        (["--out", "out"], 2, "PATH"),
        (["in", "--out", "out", "--device", "tpu"], 2, "--device"),
        (["nowhere", "--out", "out"], 1, "cannot read nowhere"),
        (["config.yaml", "--out", "out"], 1, "no DICOM series"),
        (["in", "--out", "config.yaml/out"], 1, "config.yaml"),
        (["in", "--out", "out", "--device", "cuda:99"], 1, "cuda"),
        (["in", "--out", "out", "--config", "config.yaml"], 1, "no-model"),
    ],
)
def test_a_mistake_is_named(orbitd, images, tmp_path, arguments, status, words):
    save(tmp_path / "in", images[:1])
    (tmp_path / "config.yaml").write_text("analysis:\n  models: {globe: no-model}\n")
    finished = batch.run(orbitd, *arguments, cwd=tmp_path)
    assert finished.returncode == status
    assert words in finished.stderr


def test_each_mistake_in_the_config_has_its_own_line(orbitd, tmp_path):
    (tmp_path / "config.yaml").write_text("analysis:\n  workers: many\n  threads: some\n")
    finished = batch.run(orbitd, ".", "--out", "out", "--config", "config.yaml", cwd=tmp_path)
    first, second = finished.stderr.splitlines()
    assert first.startswith("orbitd run: ") and "workers" in first
    assert second.startswith("orbitd run: ") and "threads" in second


def test_a_missing_dictionary_stops_the_start(orbitd, images, tmp_path):
    save(tmp_path / "in", images[:1])
    finished = batch.run(orbitd, "in", "--out", "out", cwd=tmp_path, env={"DCMDICTPATH": "none"})
    assert finished.returncode == 1
    assert "data dictionary" in finished.stderr


@pytest.fixture(scope="module")
def ask_worker(orbitd):
    ours, theirs = socket.socketpair()
    command = ["sh", "-c", 'exec "$0" 3<&0', orbitd.with_name("orbitd-worker")]
    with subprocess.Popen(command, stdin=theirs) as worker, ours, ours.makefile("rb") as replies:
        theirs.close()

        def ask(**message):
            text = json.dumps(message, default=str).encode()
            ours.sendall(struct.pack(">I", len(text)) + text)
            return json.loads(replies.read(struct.unpack(">I", replies.read(4))[0]))

        assert ask(type="start", device="cpu", threads=0, models={})["type"] == "ready"
        yield ask
    assert worker.returncode == 0


def test_the_fingerprint_follows_identity_but_not_encoding(ask_worker, images, tmp_path):
    def job(name, series, replaces=None):
        files = save(tmp_path / name, series)
        return ask_worker(type="job", files=files, out=tmp_path / name / "out", replaces=replaces)

    series = renewed(images)
    first = job("first", series)
    assert (first["globes_measured"], first["flagged"], first["retry"]) == (2, True, False)
    for entry in first["objects"]:
        found = pydicom.dcmread(tmp_path / "first" / "out" / entry["file"])
        assert entry["sop_instance_uid"] == found.SOPInstanceUID
        assert entry["series_uid"] == found.SeriesInstanceUID

    for image in series:
        image.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian
    earlier = {"study_uid": "1.2", "series_uid": "1.3", "sop_instance_uid": "1.4"}
    again = job("again", series[::-1], earlier | {"sop_class_uid": ComprehensiveSRStorage})
    assert again["fingerprint"] == first["fingerprint"]
    for image in series:
        image.AccessionNumber = "CORRECTED"
    assert job("corrected", series)["fingerprint"] != first["fingerprint"]

    report = tmp_path / "again" / "out" / "sr.dcm"
    named = pydicom.dcmread(report).PredecessorDocumentsSequence[0].ReferencedSeriesSequence[0]
    assert named.ReferencedSOPSequence[0].ReferencedSOPInstanceUID == "1.4"
    dicom_checks.assert_valid(report)


def test_a_fault_of_the_machine_asks_for_a_retry(ask_worker, images, tmp_path):
    files = save(tmp_path / "in", images[:1])
    unwritable = ask_worker(type="job", files=files, out=files[0] / "out")
    assert (unwritable["outcome"], unwritable["retry"]) == ("failed", True)
    files[0].write_bytes(files[0].read_bytes()[:-100])
    damaged = ask_worker(type="job", files=files, out=tmp_path / "out")
    assert (damaged["outcome"], damaged["retry"]) == ("failed", False)
    assert damaged["result"]["series_uid"] == images[0].SeriesInstanceUID
