"""`orbitd fetch`: its lists, a PACS that answers badly, and fetched studies beside live ones."""

import ssl
import time

import pytest

from archive import Archive, outcomes, start_fetch
from node_support import BY_HAND, SR, SUMMARY, changed, make_series, notes, wait_for
from test_node_tls import context, identity, pki  # noqa: F401


@pytest.fixture
def archive(node):
    archive = Archive(node)
    archive.start()
    yield archive
    archive.server.shutdown()


def study(accession, count=1, **attributes):
    return make_series(count, AccessionNumber=accession, **attributes)


def answered(pacs):
    return [report.AccessionNumber for report in pacs.of_class(SR)]


LISTS = {
    "plain": b"007\nA 2\n",
    "notepad": b"\xef\xbb\xbf007 \r\n\r\n\xc2\xa0A 2\r\n007",
    "old mac, with a heading": b"Studies to check\r007\rA 2\r",
    "powershell": "\ufeffAccession\r\n007\r\nA 2\r\n".encode("utf-16-le"),
    "csv": b'MRN,Note,"Accession #"\n1,"a, ""b""\nc","=""007"""\n,,\n2,5" wide, A 2\n3,none,\n',
    "european": b'sep=;\r\nName, Vorname;Acc. Nr.\r\nM\xfcller, A;="007"\r\nB, C;A 2\r\n',
    "tabs": b"\tAccessionNumber\tStudyInstanceUID\n1\t007\t\n2\tA 2\n",
    "a uid that is none": b"uid,accession\n1001,007\n1002,A 2\n",
    "trailing commas": b"007,,\nA 2,,\n",
    "with reports": b"Report,Accession\n"
    + b'"a%sb","007"\n' % (b" " * 200_000)
    + b'"","A 2"\n' * 50_000,
}


def test_lists_as_people_save_them(node, archive, tmp_path):
    node.start()
    path = tmp_path / "list"
    for name, content in LISTS.items():
        path.write_bytes(content)
        assert [item["item"] for item in archive.fetch("--list", path)] == ["007", "A 2"], name
    path.write_text("mrn,order,study_uid\n1,007,1.2.3\n")
    for options, wanted in {
        (): "1.2.3",
        ("--column", "Order"): "007",
        ("--column=2",): "007",
    }.items():
        assert [item["item"] for item in archive.fetch("--list", path, *options)] == [wanted]

    asked = len(archive.queries)
    for content, options, cause in [
        (b"1,007\n2,008\n", [], "choose one with --column"),
        (b"a,b\n1,2\n", ["--column", "c"], "no column 'c'"),
        (b"PK\3\4\0\0", [], "save it as CSV"),
        (b'007\n"008\n009\n', [], "not closed"),
        (b"Accession\r\n\r\n", [], "names no study"),
        (bytes(17 << 20), [], "larger than 16 MiB"),
        (b"," * (15 << 20), [], "more than 16384 columns"),
        (b"Patient ID\n007\n", [], "it lists patients"),
        (b"uid\n1001\n", [], "entry 1 is no UID"),
        (b"007", ["--reply-to", "nowhere"], "nowhere"),
    ]:
        path.write_bytes(content)
        refused = node.command("fetch", "--from", "archive", "--list", path, *options)
        assert refused.returncode == 1 and cause in refused.stderr
    assert "with --from" in node.command("fetch", "007").stderr
    node.settings["destinations"]["pacs"] = {"url": f"http://127.0.0.1:{archive.port}/dicom-web"}
    assert "not a url" in node.command("fetch", "--from", "pacs", "007").stderr
    assert len(archive.queries) == asked
    assert node.command("fetch", "007").stdout.startswith("[1/1] 007: not found")


def test_a_config_without_destinations_is_told_to_name_the_pacs(node):
    del node.settings["destinations"], node.settings["sources"][0]["reply_to"]
    refused = node.command("fetch", "007")
    assert refused.returncode == 1 and "add it under 'destinations'" in refused.stderr


@pytest.mark.filterwarnings("ignore")
def test_only_the_one_study_that_was_asked_for_is_moved(node, archive):
    twice, shared = study("TWICE"), study("SHARED")
    archive.studies = [
        *(study("A1"), study("A10"), study("Ä1", SpecificCharacterSet="ISO_IR 100"), twice, twice),
        *(study("TWO"), study("TWO"), shared, changed(shared, PatientID="SECRET-OTHER")),
        *(study("XRAY", Modality="DX"), study("LIST", StudyInstanceUID=["1.2.3", "1.2.4"])),
        *(study("2024.01.15"), study("OLD", StudyInstanceUID="999.999.2.19941105.1")),
    ]
    node.start()
    expected = {
        "A1": "fetched",
        "Ä1": "fetched",
        "TWICE": "fetched",
        archive.studies[1][0].StudyInstanceUID: "fetched",
        "A": "not_found",
        "A%": "not_found",
        "1.2.3": "not_found",
        "TWO": "ambiguous",
        "SHARED": "ambiguous",
        shared[0].StudyInstanceUID: "ambiguous",
        "XRAY": "no_images",
        "LIST": "failed",
        "2024.01.15": "fetched",
        "999.999.2.19941105.1": "fetched",
    }
    invalid = ["A*", "A?", "A1\\A10", " ", '""', "A\x1b[2J", "1.23E+11", "1" * 65]
    items = archive.fetch(*expected, *invalid)
    assert outcomes(items) == [*expected.values()] + ["invalid"] * len(invalid)
    assert len(archive.queries) == len(expected)
    assert archive.moves == [archive.studies[i][0].StudyInstanceUID for i in (0, 2, 3, 1, -2, -1)]
    assert archive.queries[1].SpecificCharacterSet == "ISO_IR 192"
    assert archive.queries[1].AccessionNumber == "Ä1"
    assert "2 studies match" in items[7]["detail"] and "2 patients" in items[8]["detail"]
    assert archive.studies[5][0].StudyInstanceUID in items[7]["detail"]

    archive.studies *= 10
    assert "more than 100" in archive.fetch("A1")[0]["detail"]


def test_a_move_that_fails_is_told_and_is_made_again_next_time(node, archive, pacs):
    archive.studies = [study("A1", 2)]
    node.start()
    for sends, outcome, detail in [
        (lambda images: [images[0], 0xA702], "partial", "sent 1 of 2 objects (status A702)"),
        (lambda images: [0xC001], "failed", "status C001, and no image came"),
    ]:
        archive.sends, archive.moves = sends, []
        (item,) = archive.fetch("A1")
        assert item["outcome"] == outcome and detail in item["detail"] and len(archive.moves) == 3
    archive.find_status = 0xA700
    assert "C-FIND with status A700" in archive.fetch("A1")[0]["detail"]
    archive.find_status, archive.knows_node = 0, False
    stopped = node.command("fetch", "--from", "archive", "A1", "A2")
    assert "does not know ORBITD" in stopped.stderr and "A2" not in stopped.stdout
    assert "does not offer C-FIND" in node.command("fetch", "--from", "pacs", "A1").stderr

    archive.sends, archive.knows_node = lambda images: images, True
    said = node.command("fetch", "--from", "archive", "A1").stdout
    assert said.startswith("[1/1] A1: fetched, 2 images\n1 fetched.")
    assert outcomes(archive.fetch("A1")) == ["already_fetched"]
    assert outcomes(archive.fetch("A1", "--again")) == ["fetched"]
    archive.studies[0] += study("A1", like=archive.studies[0])
    assert outcomes(archive.fetch("A1")) == ["fetched"]
    node.settle()
    assert not pacs.received


def test_fetched_studies_keep_the_pace_and_go_last_whatever_the_rules(node, archive, pacs):
    node.settings["rules"] = [{"when": {"description": "prior"}, "skip": True}]
    node.start(quiet_seconds=0.1)
    (node.folder / "pause").touch()
    node.send(study("RUNNING"))
    wait_for(lambda: node.states() == ["running"])
    today = {"StudyDate": time.strftime("%Y%m%d")}
    archive.studies = [study(f"F{i}", SeriesDescription="prior", **today) for i in (1, 2)]
    archive.studies += [study("BOTH", **today)]
    start = time.monotonic()
    archive.fetch("F1", "F2", "BOTH", "--reply-to", "pacs", "--per-minute", "120")
    assert time.monotonic() - start >= 1
    wait_for(lambda: node.states().count("queued") == 3)
    node.send(study("LIVE", StudyDate="19600101") + archive.studies[2])
    wait_for(lambda: len(node.states()) == 5 and not node.ask("status")["series_receiving"])
    (node.folder / "pause").unlink()
    node.settle()
    assert [a for a in answered(pacs) if a != "RUNNING"] == ["BOTH", "LIVE", "F1", "F2"]
    assert [job["accession"] for job in node.ask("jobs", "--fetched")] == ["BOTH", "F2", "F1"]


def test_a_live_study_is_answered_before_during_and_after_its_fetch(node, archive, pacs):
    studies = {name: study(name, 2) for name in ("SILENT", "BEFORE", "DURING", "FAILING", "AFTER")}
    archive.studies = list(studies.values())

    def route_meanwhile(images):
        name = images[0].AccessionNumber
        if name in ("DURING", "FAILING") and archive.moves.count(images[0].StudyInstanceUID) == 1:
            node.send(images)
        return [0xA702] if name == "FAILING" else images

    node.start(quiet_seconds=0.1)
    (node.folder / "pause").touch()
    node.send(studies["BEFORE"])
    archive.sends = lambda images: changed(images, InstitutionName="coerced")
    archive.fetch("SILENT", "BEFORE", "AFTER")
    (node.folder / "pause").unlink()
    archive.sends = route_meanwhile
    archive.fetch("DURING", "FAILING")
    node.settle()
    assert set(answered(pacs)) == {"BEFORE", "DURING", "FAILING"}
    node.process_study(studies["AFTER"])
    assert answered(pacs).count("AFTER") == 1 and "SILENT" not in answered(pacs)
    assert "fetched without --reply-to" in node.command("why", "SILENT").stdout


def test_a_fetch_sends_nothing_to_those_who_had_their_answer_until_a_rerun(node, archive, pacs):
    node.settings["retention"] = {"images_days": 0.2 / 86400}
    node.start(quiet_seconds=0.1)
    same, grown = study("SAME"), study("GROWN", 2)
    archive.studies = [same, grown]
    node.process_study(same + grown[:1])
    node.process_study(grown[:1], **BY_HAND)
    wait_for(lambda: not node.spool())
    node.stop()
    del node.settings["retention"]
    node.start()
    sent = len(pacs.received)
    (node.folder / "new model").touch()
    assert outcomes(archive.fetch("SAME", "GROWN")) == ["fetched"] * 2
    node.settle()
    assert node.jobs()[-1]["images"] == 2 and len(pacs.received) == sent

    assert not node.ask("rerun", node.ask("jobs", "--accession", "SAME")[0]["id"])["unchanged"]
    node.settle()
    old, new = (report for report in pacs.of_class(SR) if report.AccessionNumber == "SAME")
    assert notes(new)["replaces"] == old.SOPInstanceUID and len(pacs.received) == sent + 3


def test_neither_a_held_object_nor_a_stale_count_nor_a_skipped_route_ends_the_silence(
    node, archive, pacs
):
    pacs.start(classes=(SR, SUMMARY))
    thick = study("HELD", 2, SliceThickness=5)
    archive.studies = [thick + study("HELD", 2, like=thick), study("STALE", 4)]
    archive.count = lambda images: len(images) - 1
    node.settings["rules"] = [{"when": {"description": "prior"}, "skip": True}]
    node.start()
    node.process_study(thick)
    node.stop()
    node.start(quiet_seconds=3600)
    assert outcomes(archive.fetch("HELD", "STALE")) == ["fetched"] * 2
    node.end_quiet_period()
    node.settle()
    node.process_study(study("HELD", like=thick, SeriesDescription="prior"))
    assert node.states().count("analysed") == 3 and answered(pacs) == ["HELD"]


def test_a_study_keeps_its_destinations_when_it_is_fetched_as_another_patients(node, archive, pacs):
    studies = [study("HAD", 2), study("OWED", 2)]
    archive.studies = [changed(images, PatientID="SECRET-MERGED") for images in studies]
    node.start()
    node.process_study(studies[0])
    pacs.stop()
    node.send(studies[1])
    wait_for(lambda: node.states() == ["analysed"] * 2)
    archive.fetch("HAD", "OWED")
    pacs.start()
    node.settle()
    assert answered(pacs) == ["HAD", "OWED"]
    node.ask("rerun", node.ask("jobs", "--accession", "HAD")[0]["id"])
    node.settle()
    assert [report.PatientID for report in pacs.of_class(SR)][1:] == ["SECRET-MERGED"] * 2


def test_a_study_that_is_routed_after_a_move_was_cut_off_is_answered(node, archive, pacs):
    images = study("A1", 2)
    archive.studies = [images]
    node.start()

    def cut_off(images):
        yield images[0]
        command.kill()
        command.communicate()

    archive.sends = cut_off
    command = start_fetch(node, "--from", "archive", "A1")
    wait_for(lambda: node.states() == ["analysed"])
    assert not pacs.received
    node.process_study(images)
    assert answered(pacs) == ["A1"]


@pytest.mark.long
def test_a_manual_source_gives_one_answer_for_a_fetched_study(node, archive, pacs):
    node.settings["sources"][0]["mode"] = "manual"
    thin = study("A1")
    archive.studies = [thin + study("A1", like=thin, SliceThickness=5)]
    node.start()
    archive.fetch("A1", "--reply-to", "pacs")
    node.settle()
    assert [notes(report)["series"] for report in pacs.of_class(SR)] == [thin[0].SeriesInstanceUID]


@pytest.mark.long
def test_the_query_has_the_tls_of_its_destination(node, pki):  # noqa: F811
    archive = Archive(node)
    archive.studies = [study("A1")]
    archive.start(context(pki, ssl.Purpose.CLIENT_AUTH, "pacs"))
    settings = node.settings["destinations"]["archive"]
    settings["tls"] = {"ca": f"{pki}/ca.pem"} | identity(pki, "node")
    node.start()
    try:
        assert outcomes(archive.fetch("A1")) == ["fetched"]
        settings["tls"]["name"] = "other.example"
        assert "hostname mismatch" in node.command("fetch", "--from", "archive", "A1").stderr
    finally:
        archive.server.shutdown()
