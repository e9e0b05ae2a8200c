"""What an admin types, and the HTTP port."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from node_support import SUMMARY, fetch, free_port, make_series, wait_for

ROOT = Path(__file__).resolve().parents[3]


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_help_and_version(orbitd):
    assert run(orbitd, "--version").stdout.startswith("orbitd 0.")
    overview = run(orbitd, "--help").stdout
    for command in (
        "run",
        "serve",
        "check",
        "reload",
        "status",
        "why",
        "jobs",
        "show",
        "retry",
        "echo",
    ):
        assert f"orbitd {command} " in overview
        assert "--config" in run(orbitd, command, "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Usage"),
        (["srve"], "no command 'srve'; did you mean 'serve'?"),
        (["jobs", "--limit", "0", "--config", "x"], "--limit must be 1 or more"),
        (["serve"], "needs --config FILE"),
        (["show", "--config", "x"], "needs ID"),
        (["status", "extra", "--config", "x"], "unexpected argument 'extra'"),
        (["serve", "--json"], "Unknown option --json"),
    ],
)
def test_wrong_usage(orbitd, arguments, message):
    refused = run(orbitd, *arguments)
    assert refused.returncode == 2 and message in refused.stderr


def test_the_example_config_is_valid_and_check_changes_nothing(node):
    node.config.write_bytes((ROOT / "config" / "orbitd.yaml").read_bytes())
    checked = subprocess.run(
        [node.program, "check", "--config", node.config],
        capture_output=True,
        text=True,
        env={"STAND_IN": str(node.folder)},
    )
    assert checked.returncode == 0, checked.stderr
    assert "ORBITD on 127.0.0.1:11112" in checked.stdout
    assert list(node.folder.iterdir()) == [node.config]


def test_check_names_each_thing_that_cannot_be_used(node):
    node.settings["node"] |= {"data_dir": "orbitd.yaml/data", "http_password_file": "short"}
    (node.folder / "short").write_text("1234\n")
    (node.folder / "refuse").write_text("the model has gone")
    folder, password, model = node.command("check").stderr.splitlines()
    assert "orbitd.yaml:1: node.data_dir: " in folder and "orbitd.yaml is not a folder" in folder
    assert "node.http_password_file: " in password and "at least 12 characters" in password
    assert "the model has gone" in model


def test_check_names_a_refused_record_and_lets_the_node_run(node):
    assert "No mistake" in node.command("check").stdout
    (node.folder / "refused records").write_text("It may not write a class: it is weak.")
    checked = node.command("check")
    assert checked.returncode == 0 and "No mistake" not in checked.stdout
    assert "record refused It may not write a class: it is weak." in checked.stdout


def test_listings_before_the_first_start(node):
    assert "which 'orbitd serve' creates" in node.command("jobs").stderr
    assert "no node is running" in node.command("retry", 1).stderr
    assert not node.data.exists()


@pytest.mark.filterwarnings("ignore")
def test_listings_give_results_and_reasons_as_plain_text(node):
    node.start()
    node.process_study(make_series(fate="one globe", SeriesDescription="\x1b[2J'; --\nKopf"))
    latin = {"SpecificCharacterSet": "ISO_IR 100", "SeriesDescription": "Schädel"}
    node.process_study(make_series(fate="skip", **latin))
    _, skipped, analysed = node.command("jobs").stdout.splitlines()
    assert "no orbits were found" in skipped and "Schädel" in skipped
    assert "FLAGGED: right 7.9 mL, left not measured" in analysed and "\x1b" not in analysed
    assert "no orbits were found" in node.command("show", 2).stdout
    assert "jobs skipped     1" in node.command("status").stdout
    assert [job["id"] for job in node.ask("jobs", "--limit", 1)] == [2]
    day = node.ask("show", 1)["created_at"][:10]
    for filters, wanted in [
        (["--state", "analysed"], [1]),
        (["--accession", "secret-acc", "--since", day.replace("-", "")], [2, 1]),
        (["--accession", "SECRET"], []),
        (["--state", "analysed", "--until", day], [1]),
        (["--until", "2001-01-01"], []),
        (["--since", "2999-01-01"], []),
    ]:
        assert [job["id"] for job in node.ask("jobs", *filters)] == wanted
    assert "not a day such as" in node.command("jobs", "--since", "01/02/2024").stderr
    assert "not one of queued" in node.command("jobs", "--state", "done").stderr
    assert "there is no job 3" in node.command("show", 3).stderr
    assert "not a job's ID; 'orbitd why' finds" in node.command("show", "1 OR 1").stderr


def test_retry(node, pacs):
    node.start()
    (node.folder / "broken").touch()
    node.process_study(make_series())
    (node.folder / "broken").unlink()
    assert "analysed again" in node.command("retry", 1).stdout
    node.settle()
    assert node.states() == ["failed", "analysed"] and len(pacs.received) == 3
    for job, message in [(1, "nothing to retry"), (2, "nothing to retry"), (3, "no job 3")]:
        refused = node.command("retry", job)
        assert refused.returncode == 1 and message in refused.stderr


def test_why_tells_each_way_in_which_nothing_comes_back(node, pacs):
    def why(*search):
        return node.command("why", *search).stdout

    node.settings["sources"].append({"ae_title": "TRIAL", "address": "127.0.0.1"})
    node.settings["rules"] = [{"name": "no knees", "when": {"body_part": "KNEE"}, "skip": True}]
    node.start(quiet_seconds=600)
    assert "Nobody was refused" in why()
    for _ in range(2):
        assert not node.associate(calling="CT7").is_established
    node.send(make_series(1, SOPClassUID=SUMMARY))
    wait_for(lambda: "neither CT nor MR" in why())
    assert re.search(r"127.0.0.1 +CT7 +2 +refused: no source has that AE title", why("A1"))
    assert "No such study is on record" in why("A1") and "CT7" in node.command("status").stdout

    pacs.stop()
    node.send(make_series(1, AccessionNumber="A1"))
    node.send(make_series(1, AccessionNumber="A2"), calling="TRIAL")
    node.send(make_series(1, AccessionNumber="A3", BodyPartExamined="KNEE"))
    assert [study["outcome"] for study in node.ask("why", " a1 ")["studies"]] == ["arriving"]
    node.end_quiet_period()
    node.settle(deliveries=False)
    wait_for(lambda: re.search("Waiting for pacs.*Connection refused", why("A1")))
    assert "no reply_to" in why("A2") and "the rule 'no knees' skips it" in why("A3")
    assert node.ask("why", "%")["studies"] == []

    pacs.answer = lambda dataset: 0x0124
    pacs.start()
    wait_for(lambda: "not authorized" in why("A1"))
    node.settle()
    pacs.answer = lambda dataset: 0
    node.command("retry", re.search(r"'orbitd retry (\d+)'", why("A1"))[1])
    wait_for(lambda: "Delivered to pacs" in why("A1"))
    assert node.ask("echo", "pacs")["port"] == pacs.port
    node.stop()
    assert "NOT running" in why() and "CT7" in why()


def test_log_lines_suit_the_journal_and_collectors(node):
    def first_line(journal, **environment):
        path = node.folder / "stream"
        with path.open("w") as stream:
            status = journal.stat()
            environment["JOURNAL_STREAM"] = f"{status.st_dev}:{status.st_ino}"
            command = [node.program, "serve", "--config", node.config]
            with subprocess.Popen(
                command, stderr=stream, env=node.environment | environment
            ) as ran:
                try:
                    wait_for(lambda: "is listening" in path.read_text())
                finally:
                    ran.terminate()
        return next(line for line in path.read_text().splitlines() if "is listening" in line)

    node.config.write_text(json.dumps(node.settings))
    assert first_line(node.folder / "stream").startswith("<6>orbitd ")
    record = json.loads(first_line(node.config, ORBITD_LOG="json"))
    assert record["level"] == "info" and record["message"].startswith("orbitd ")


def test_http(node, pacs):
    pacs.stop()
    node.start(http=f"127.0.0.1:{free_port()}")
    node.send(make_series())
    wait_for(
        lambda: 'orbitd_destination_failing{destination="pacs"} 1' in fetch(node, "/metrics")[1]
    )
    metrics, page = fetch(node, "/metrics")[1], fetch(node, "/")[1]
    assert "orbitd_instances_stored_total 3\n" in metrics
    assert 'orbitd_jobs{state="analysed"} 1\n' in metrics
    assert 'orbitd_deliveries_pending{destination="pacs"} 3\n' in metrics
    assert "Connection refused" in page and "SECRET" not in metrics.upper()
    rules = (ROOT / "deploy" / "prometheus" / "alerts.yaml").read_text()
    watched = re.findall(r"orbitd_\w+(?:\{.*?\})?", rules)
    assert len(watched) > 10
    for metric in watched:
        assert re.search(rf"^{re.escape(metric)}[ {{]", metrics, re.MULTILINE), metric
    assert fetch(node, "/healthz") == (200, "ok\n")
    assert fetch(node, "/orbitd.db")[0] == 404 and fetch(node, "/", "POST")[0] == 405


def test_health_fails_while_no_worker_can_start(node):
    node.start(http=f"127.0.0.1:{free_port()}")
    (node.folder / "refuse").write_text("the model has gone")
    os.kill(*node.children("worker"), signal.SIGKILL)
    wait_for(lambda: "the model has gone" in node.log)
    assert fetch(node, "/healthz") == (503, "no worker is ready\n")
    (node.folder / "refuse").unlink()
    wait_for(lambda: fetch(node, "/healthz")[0] == 200)
