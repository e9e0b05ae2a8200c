"""`orbitd fetch` of a small and a large study from Orthanc, in turn with DCMTK's movescu.

Each is timed from its start to its exit. The node also looks up the accession number and syncs each
image, so the target adds findscu, and the writing and syncing of the same files, to movescu.
"""

import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import receiving
from figures import Row, ratios, report, use_two_cores
from latency import is_listening
from receiving import ENVIRONMENT, await_rest, contents, serving, time_floor

from node_support import Node, Pacs, wait_for
from orthanc_support import ORTHANC, Orthanc

RUNS, IMAGES = 5, (20, 500)
FINDSCU, MOVESCU, STORESCP = (f"/usr/bin/{name}" for name in ("findscu", "movescu", "storescp"))

type Done = subprocess.CompletedProcess[str]


def timed(*command: object) -> tuple[float, Done]:
    os.sync()
    start = time.monotonic()
    done = subprocess.run(list(map(str, command)), env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return time.monotonic() - start, done


def time_fetch(node: Node, accession: str, files: list[Path]) -> float:
    """Into a node that has never seen the study."""
    node.start()
    try:
        await_rest([node.process.pid])
        seconds, done = timed(node.program, "fetch", accession, "--json", "--config", node.config)
        (item,) = json.loads(done.stdout)["items"]
        assert (item["outcome"], item["images"]) == ("fetched", len(files)), item
        assert contents(node.spool()) == contents(files)
    finally:
        node.kill()
    shutil.rmtree(node.data)
    return seconds


def ask_pacs(node: Node, tool: str, *keys: str) -> tuple[float, Done]:
    pacs = "-aec", "PACS", "127.0.0.1", node.settings["destinations"]["pacs"]["port"]
    query = (word for key in ("QueryRetrieveLevel=STUDY", *keys) for word in ("-k", key))
    return timed(tool, "--study", "-aet", "ORBITD", *query, *pacs)


def time_findscu(node: Node, accession: str, study_uid: str) -> float:
    seconds, done = ask_pacs(node, FINDSCU, f"AccessionNumber={accession}", "StudyInstanceUID")
    assert f"[{study_uid}" in done.stderr, done.stderr
    return seconds


def time_movescu(node: Node, study_uid: str, files: list[Path]) -> float:
    """storescp takes the node's place, since movescu's own receiver adds a pause of a second."""
    command = [STORESCP, "--max-pdu", "131072", "--bit-preserving", str(node.port)]
    with (
        tempfile.TemporaryDirectory(dir=node.folder) as inbox,
        subprocess.Popen(command, cwd=inbox, env=ENVIRONMENT, stderr=subprocess.DEVNULL) as scp,
    ):
        try:
            wait_for(lambda: is_listening(node.port))
            seconds, _ = ask_pacs(node, MOVESCU, f"StudyInstanceUID={study_uid}")
        finally:
            scp.kill()
        assert contents(list(Path(inbox).iterdir())) == contents(files)
    return seconds


def measure(node: Node, orthanc: Orthanc, count: int) -> list[Row]:
    accession, study_uid = f"A{count}", f"2.25.{count}"
    files = receiving.write_files(
        node.folder / accession, count, AccessionNumber=accession, StudyInstanceUID=study_uid
    )
    for file in files:
        orthanc.ask("/instances", file.read_bytes())
    ours, finding, theirs, syncing = [], [], [], []
    for _ in range(RUNS):
        finding.append(time_findscu(node, accession, study_uid))
        theirs.append(time_movescu(node, study_uid, files))
        ours.append(time_fetch(node, accession, files))
        with tempfile.TemporaryDirectory(dir=node.folder) as folder:
            syncing.append(time_floor(Path(folder), files))
    whole = [sum(parts) for parts in zip(finding, theirs, syncing, strict=True)]
    return [
        Row(f"{count} images: orbitd fetch, s", ours),
        Row("  findscu, s", finding),
        Row("  movescu, s", theirs),
        Row("  writing and syncing them in turn, s", syncing),
        Row("  times as fast as movescu", ratios(theirs, ours)),
        Row("  times as fast as all three", ratios(whole, ours), least=1),
    ]


def main() -> None:
    receiving.enter_private_network()
    use_two_cores()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        receiving.check_machine(scratch)
        node = Node(receiving.with_idle_worker(scratch / "bin"), scratch, Pacs())
        orthanc = Orthanc(scratch, node, LuaScripts=[], Plugins=[], **receiving.TUNING)
        with serving([ORTHANC, orthanc.config], scratch / "orthanc.log", "has started"):
            rows = [row for count in IMAGES for row in measure(node, orthanc, count)]
    report("Fetching a CT study from Orthanc", rows)


if __name__ == "__main__":
    main()
