"""The status page: who may see it, and what a browser makes of it."""

import base64
import os
import re
import shutil
import subprocess
from urllib.parse import quote

import pytest

from node_support import BY_HAND, fetch, free_port, make_series, wait_for

PASSWORD = "sesam: öffne dich"
MARKUP = '"><img src=x id=planted>&amp;'


def basic(password):
    return "Basic " + base64.b64encode(f"anyone:{password}".encode()).decode()


def start_with_a_study(node, address, **settings):
    node.start(http=f"{address}:{free_port()}", quiet_seconds=0.1, **settings)
    node.process_study(make_series(1, SeriesDescription=MARKUP))
    # The stand-in worker draws nothing.
    (node.data / "attempts" / "1" / "summary.png").write_text("a picture")


def test_without_a_password_other_machines_get_probes_and_no_patients(node):
    """The config of the images and of the pods."""
    start_with_a_study(node, "0.0.0.0")
    for host in ("10.244.1.7:8112", "orbitd-0.orbitd:8112", "localhost"):
        assert fetch(node, "/healthz", Host=host) == (200, "ok\n")
        assert "orbitd_healthy 1" in fetch(node, "/metrics", Host=host)[1]
        status, page = fetch(node, "/?q=SECRET", Host=host)
        assert status == 200 and "Queue" in page and "SECRET" not in page
        assert fetch(node, "/picture?job=1", Host=host)[0] == 403


def test_the_password_guards_page_and_pictures_but_not_probes(node):
    (node.folder / "password").write_text(f"\ufeff{PASSWORD}\r\n")
    start_with_a_study(node, "0.0.0.0", http_password_file="password", http_hosts="node.example")
    right = {"Authorization": basic(PASSWORD)}
    for path, content in [("/", "SECRET-ACC"), ("/picture?job=1", "a picture")]:
        assert fetch(node, path)[0] == 401
        for wrong in (basic(""), basic(PASSWORD[:-1]), basic(PASSWORD + "\0"), "Basic !"):
            assert fetch(node, path, Authorization=wrong)[0] == 401
        assert content in fetch(node, path, Host="Node.Example:80", **right)[1]
        assert fetch(node, path, Host="other.example", **right)[0] == 403
    assert fetch(node, "/healthz", Host="other.example")[0] == fetch(node, "/metrics")[0] == 200


def test_on_loopback_the_page_checks_the_host_and_searches(node):
    start_with_a_study(node, "127.0.0.1")
    for host in ("localhost:1", "127.0.0.1", "[::1]:8112"):
        assert "SECRET-ID" in fetch(node, "/", Host=host)[1]
    for host in ("site.example", "localhost.example", "127.0.0.1.example", "a@localhost", ""):
        assert fetch(node, "/", Host=host)[0] == fetch(node, "/picture?job=1", Host=host)[0] == 403
    assert "right 7.9 mL" in fetch(node, "/?q=secret-a")[1]
    for search in ("other", "%25", "%27+OR+1--", "%FF"):
        assert "No study fits" in fetch(node, f"/?q={search}")[1]
    assert fetch(node, "/picture?job=1") == (200, "a picture")
    assert fetch(node, "/picture?job=2")[0] == fetch(node, "/picture?job=../1")[0] == 404


@pytest.mark.filterwarnings("ignore")
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Debian's chromium")
def test_in_chromium_text_from_dicom_stays_text(node):
    start_with_a_study(node, "127.0.0.1")
    node.process_study(make_series(1, fate="skip", PatientID=MARKUP, SeriesDescription=MARKUP))
    node.associate(calling="<i id=planted>")
    browser = subprocess.run(
        [
            *("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-proxy-server"),
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            f"--user-data-dir={node.folder / 'browser'}",
            "--dump-dom",
            f"http://{node.settings['node']['http']}/?q={quote(MARKUP)}",
        ],
        capture_output=True,
        text=True,
        timeout=180,
        env={"PATH": os.defpath, "HOME": node.folder},
    )
    dom = browser.stdout
    assert 'id="planted"' not in dom
    shown = '"&gt;&lt;img src=x id=planted&gt;&amp;amp;'
    assert f"<td>{shown}</td>" in dom and f"<small>{shown}</small>" in dom, browser.stderr
    assert "<td>&lt;i id=planted&gt;</td>" in dom
    assert re.search('<input [^>]*value="&quot;', dom)
    assert "no orbits were found" in dom and "SECRET-ID" not in dom


def test_the_page_has_each_studys_date_and_can_show_the_flagged_alone(node):
    node.start(http=f"127.0.0.1:{free_port()}", quiet_seconds=0.1)
    mended = make_series(1, fate="one globe", AccessionNumber="MENDED")
    node.process_study(mended + make_series(1, fate="one globe", StudyDate="20240229"))
    node.process_study(make_series(1, like=mended, AccessionNumber="MENDED"))
    everything, flagged = fetch(node, "/")[1], fetch(node, "/?q=&flagged=1")[1]
    assert "MENDED" in everything and " checked" not in everything
    assert "<time>2024-02-29</time>" in flagged and "FLAGGED" in flagged
    assert "MENDED" not in flagged and " checked" in flagged
    assert "No study fits" in fetch(node, "/?q=MENDED&flagged=1")[1]


def test_page_and_metrics_count_each_flag_in_the_results_that_stand(node):
    def counts():
        metrics = fetch(node, "/metrics")[1]
        found = re.findall(r"^orbitd_((?:results|flag_)\S*) ([1-9-]\d*)$", metrics, re.MULTILINE)
        return {name: int(count) for name, count in found}

    node.settings["sources"][0]["reply_to"] = []
    node.start(http=f"127.0.0.1:{free_port()}", quiet_seconds=0.1)
    assert 'orbitd_flag_raised{flag="gas_inside"} 0\n' in fetch(node, "/metrics")[1]
    mended = make_series(1, fate="one globe")
    notice = make_series(1, fate="skip", BodyPartExamined="HEAD")
    node.process_study(mended + notice + make_series(1) + make_series(1, fate="one globe"))
    node.process_study(make_series(1, fate="two globes and a mass"), **BY_HAND)
    node.process_study(make_series(1, like=mended))
    assert counts() == {
        "results": 4,
        "results_flagged": 2,
        'flag_raised{flag="globe_not_found"}': 1,
        'flag_raised{flag="mass_found"}': 1,
        'flag_looked_for{flag="globe_not_found"}': 4,
        'flag_looked_for{flag="mass_found"}': 4,
    }
    page = fetch(node, "/")[1]
    assert "2 of 4 (50.0%) have a flag" in page and "<td>mass_found<td>1<td>25.0%<td>4\n" in page
    node.stop()
    node.settings["retention"] = {"images_days": 1e-6, "records_days": 1e-6}
    node.start()
    wait_for(lambda: counts() == {})
