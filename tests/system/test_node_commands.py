"""What an admin types, and the HTTP port."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from node_support import fetch, free_port, make_series, wait_for

ROOT = Path(__file__).resolve().parents[2]


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_help_and_version(orbitd):
    assert run(orbitd, "--version").stdout.startswith("orbitd 0.")
    overview = run(orbitd, "--help").stdout
    for command in ("run", "serve", "check", "status", "jobs", "show", "retry", "echo"):
        assert f"orbitd {command} " in overview
        assert "--config" in run(orbitd, command, "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Usage"),
        (["srve"], "no command 'srve'"),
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


def test_check_finds_a_data_folder_that_cannot_be_made(node):
    node.settings["node"]["data_dir"] = "orbitd.yaml/data"
    assert "orbitd.yaml is not a folder" in node.command("check").stderr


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
    assert "there is no job 3" in node.command("show", 3).stderr
    assert "not a job's ID" in node.command("show", "1 OR 1").stderr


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
    assert "Connection refused" in page and "SECRET" not in (metrics + page).upper()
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
