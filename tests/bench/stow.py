"""Delivers real results to Orthanc by STOW-RS, in turn with the node's C-STORE and with curl.

Orthanc is emptied, and held until the sender waits for it, so that no sender's start is timed. The
time runs from its release until it has written the last object.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from figures import PROGRAMS, Row, ratios, report, use_two_cores
from head import phantom_slices, write_scan, write_small
from latency import NO_DELAY, make_new_study
from receiving import ENVIRONMENT, await_rest, check_machine, enter_private_network, serving

from node_support import REAL_OBJECTS, Node, Pacs, wait_for
from orthanc_support import DICOMWEB, ORTHANC, Orthanc

RUNS, BACKLOG, MOST_RATIO = 5, 8, 1.5
CURL = Path("/usr/bin/curl")
HEADERS = 'Content-Type: multipart/related; type="application/dicom"', "Expect:"


@dataclass(frozen=True)
class Server:
    orthanc: Orthanc
    pid: int
    storage: Path

    def files(self) -> list[Path]:
        return list(self.storage.glob("*/*/*"))

    def await_files(self, count: int) -> list[Path]:
        wait_for(lambda: len(self.files()) >= count)
        await_rest([self.pid])
        return self.files()

    def empty(self) -> None:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for patient in self.orthanc.ask("/patients"):
            url = f"{self.orthanc.url}/patients/{patient}"
            opener.open(urllib.request.Request(url, method="DELETE")).close()
        assert not self.files()

    def seconds(self, begin: Callable[[], int], objects: list[Path], origin: str) -> float:
        """`begin` gives the ID of the process that sends."""
        self.empty()
        os.sync()
        os.kill(self.pid, signal.SIGSTOP)
        await_rest([begin()])
        start = time.time()
        os.kill(self.pid, signal.SIGCONT)
        stored = self.await_files(len(objects))
        assert datasets(stored) == datasets(objects)
        for instance in self.orthanc.ask("/instances"):
            assert self.orthanc.ask(f"/instances/{instance}/metadata?expand")["Origin"] == origin
        return max(file.stat().st_mtime for file in stored) - start


def datasets(files: list[Path]) -> list[int]:
    """A hash of each, after the file meta information, whose length is at byte 140."""
    contents = map(Path.read_bytes, files)
    return sorted(hash(c[144 + int.from_bytes(c[140:144], "little") :]) for c in contents)


def resend(node: Node, jobs: list[int], destination: dict[str, object]) -> int:
    node.settings["destinations"]["pacs"] = destination
    node.reload()
    for job in jobs:
        node.ask("resend", job)
    return node.process.pid


def post(url: str, objects: list[Path]) -> int:
    """As the node does: one request for each object, over one connection."""
    options = ["-sSf", "-o", os.devnull, *(word for one in HEADERS for word in ("-H", one)), url]
    requests = [["--next", *options, "-F", f"a=<{file};type=application/dicom"] for file in objects]
    words = [word for request in requests for word in request][1:]
    return subprocess.Popen([CURL, *words], env=ENVIRONMENT).pid


def analyse(node: Node, server: Server, scan: Path, count: int) -> tuple[list[int], list[Path]]:
    """The jobs of so many studies, and a copy of their objects."""
    server.empty()
    for _ in range(count):
        make_new_study(scan)
        address = "-aet", "PACS", "-aec", "ORBITD_NOW", "127.0.0.1", str(node.port)
        subprocess.run(["dcmsend", *address, *scan.iterdir()], env=NO_DELAY, check=True)
    node.settle()
    copies, objects = Path(tempfile.mkdtemp(dir=node.folder)), server.files()
    assert len(objects) == count * REAL_OBJECTS, node.log
    jobs = [job["id"] for job in node.jobs()[-count:]]
    return jobs, [Path(shutil.copy(file, copies)) for file in objects]


def measure(node: Node, server: Server, scan: Path, count: int) -> list[Row]:
    jobs, objects = analyse(node, server, scan, count)
    dicom, url = node.settings["destinations"]["pacs"], f"{server.orthanc.url}/dicom-web"
    senders = {
        "curl": (partial(post, f"{url}/studies", objects), "Plugins"),
        "STOW-RS": (partial(resend, node, jobs, {"url": url}), "Plugins"),
        "C-STORE": (partial(resend, node, jobs, dicom), "DicomProtocol"),
    }
    times = defaultdict(list)
    for _ in range(RUNS):
        for name, (begin, origin) in senders.items():
            times[name].append(server.seconds(begin, objects, origin))
    assert {job["delivery"] for job in node.jobs()} == {"delivered"}
    return [
        Row(f"{len(objects)} objects, MB", [sum(map(os.path.getsize, objects)) / 1e6]),
        *(Row(f"  {name}, s", values) for name, values in times.items()),
        Row("  STOW-RS, times curl's", ratios(times["STOW-RS"], times["curl"]), most=MOST_RATIO),
        Row("  STOW-RS, times C-STORE's", ratios(times["STOW-RS"], times["C-STORE"])),
    ]


def main() -> None:
    enter_private_network()
    use_two_cores()
    if not (CURL.exists() and DICOMWEB.exists()):
        sys.exit("this benchmark needs Debian's curl and orthanc-dicomweb")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        check_machine(scratch)
        small = write_small(scratch, "CT")[0].parent
        large = write_scan(scratch / "large", phantom_slices())[0].parent
        node = Node(PROGRAMS / "orbitd", scratch, Pacs())
        node.settings["analysis"] = {"device": "cpu"}
        orthanc = Orthanc(scratch, node, LuaScripts=[], SyncStorageArea=True)
        with serving([ORTHANC, orthanc.config], scratch / "orthanc.log", "has started") as pid:
            server = Server(orthanc, pid, scratch / "orthanc")
            node.start(quiet_seconds=1)
            try:
                rows = measure(node, server, small, 1) + measure(node, server, large, BACKLOG)
            finally:
                node.stop()
    report(f"To Orthanc: one small result, and {BACKLOG} large ones", rows)


if __name__ == "__main__":
    main()
