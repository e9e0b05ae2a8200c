"""Fifty studies that all become complete at once, through a node with the real worker to DCMTK's
dcmrecv, beside that worker on its own. The sending is not timed, since it would share the cores."""

import os
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from figures import PROGRAMS, Row, report, use_two_cores
from head import phantom_slices, write_scan
from latency import NO_DELAY, make_new_study, receiving
from timing import Worker

from node_support import REAL_OBJECTS, Node, Pacs

STUDIES, LEAST_SHARE = 50, 0.8


def own_rate(files: list[Path], out: Path) -> float:
    with closing(Worker("cpu", 0)) as worker:
        seconds = [worker.analyse(files, out / str(run))[0] for run in range(11)]
    return 10 / sum(seconds[1:])


def node_rate(node: Node, scan: Path, inbox: Path) -> float:
    """From the first study's last object to the last study's."""
    node.settings["analysis"] = {"device": "cpu", "early": False}
    node.settings["sources"][0]["analyses"] = ["globes", "orbits", "masses"]
    node.start(quiet_seconds=3600)
    try:
        for _ in range(STUDIES):
            make_new_study(scan)
            address = ["-aet", "PACS", "-aec", "ORBITD", "127.0.0.1", str(node.port)]
            subprocess.run(["dcmsend", *address, *scan.iterdir()], env=NO_DELAY, check=True)
        os.sync()
        node.end_quiet_period()
        while len(list(inbox.iterdir())) < STUDIES * REAL_OBJECTS:
            assert node.process.poll() is None and "failed" not in node.log, node.log
            time.sleep(1)
    finally:
        node.stop()
    times = sorted(path.stat().st_mtime for path in inbox.iterdir())
    return (STUDIES - 1) / (times[-1] - times[REAL_OBJECTS - 1])


def main() -> None:
    use_two_cores()
    pacs = Pacs()  # for its port: dcmrecv takes its place
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        scan, inbox = scratch / "scan", scratch / "inbox"
        alone = own_rate(write_scan(scan, phantom_slices()), scratch / "alone")
        with receiving(inbox, pacs.port):
            together = node_rate(Node(PROGRAMS / "orbitd", scratch, pacs), scan, inbox)
    rows = [Row("the worker alone, a second", [alone]), Row("the node, a second", [together])]
    report(f"A burst of {STUDIES}", [*rows, Row("  share", [together / alone], least=LEAST_SHARE)])


if __name__ == "__main__":
    main()
