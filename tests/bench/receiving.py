"""Times the receiving of 200 uncompressed CT files of 512 x 512, by the node and by Orthanc.

DCMTK's storescu sends them, from one process and from eight at once, to a fresh server each time.
The files lie in TMPDIR, which must be on a disk.
"""

import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pydicom
from figures import PROGRAMS, Row, ratios, report, use_two_cores

from training.data.dicom_writer import AXIAL, write_slices

FILES, PIXELS, ROUNDS = 200, 512, 11
LEAST_RATIO = {1: 1, 8: 2}  # by the number of senders
STORESCU, ORTHANC = Path("/usr/bin/storescu"), Path("/usr/sbin/Orthanc")
DICOM_PORT, HTTP_PORT = 11112, 8042
# A thread for each sender, and PDUs as large as the node's.
TUNING = {"DicomThreadsCount": max(LEAST_RATIO), "MaximumPduLength": 131072}
PATIENCE_SECONDS = 60
ENVIRONMENT = {"PATH": os.defpath, "TCP_NODELAY": "1"}
IDLE_WORKER = f"""#!{sys.executable} -S
import os
ready = b'{json.dumps({"type": "ready", "device": "cpu", "models": []})}'
os.read(3, 65536)
os.write(3, len(ready).to_bytes(4) + ready)
while os.read(3, 65536):
    pass
"""


def enter_private_network() -> None:
    """Orthanc cannot be told to listen on loopback alone, so there is to be no other interface."""
    if sys.argv[1:] != ["--inside"]:
        unshare = ["unshare", "--map-root-user", "--net"]
        if subprocess.run([*unshare, "true"]).returncode:
            sys.exit("this benchmark needs a network namespace of its own, which was refused")
        script = 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"'
        os.execvp("unshare", [*unshare, "sh", "-c", script, "sh", *sys.orig_argv, "--inside"])


def check_machine(scratch: Path) -> None:
    for program, package in (STORESCU, "dcmtk"), (ORTHANC, "orthanc"):
        if not program.exists():
            sys.exit(f"{program} is missing: this benchmark needs Debian's {package}")
    kind = subprocess.check_output(["stat", "--file-system", "--format=%T", scratch], text=True)
    if kind.strip() in ("tmpfs", "ramfs"):
        sys.exit(f"{scratch.parent} is in memory, where a sync is free: set TMPDIR to a disk")


def write_files(folder: Path, count: int = FILES, **attributes: str) -> list[Path]:
    pixels = np.random.default_rng(0).integers(-1000, 2000, (count, PIXELS, PIXELS), np.int16)
    positions = [(0, 0, z) for z in range(count)]
    return write_slices(folder, pixels, positions, AXIAL, 0.45, 1.0, **attributes)


def processes_of(pid: int) -> list[int]:
    children = subprocess.run(["pgrep", "--parent", str(pid)], capture_output=True).stdout
    return [pid, *map(int, children.split())]


def processor_seconds(pid: int) -> float:
    """Of a server and its children, with their threads."""
    # The ID that clock_getcpuclockid() would give, which Python lacks.
    return sum(time.clock_gettime(~each << 3 | 2) for each in processes_of(pid))


def await_rest(pids: list[int]) -> None:
    before = -1.0
    while (used := sum(map(processor_seconds, pids))) - before > 0.001:
        before = used
        time.sleep(0.1)


@contextlib.contextmanager
def serving(command: list[str | Path], log: Path, ready: str) -> Iterator[int]:
    """Yields the process ID once the server has said `ready` and come to rest."""
    with log.open("w") as file:
        server = subprocess.Popen(command, stdout=file, stderr=file, env=ENVIRONMENT)
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while ready not in log.read_text():
            time.sleep(0.02)
            if server.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{command[0]} did not start:\n{log.read_text()}")
        await_rest([server.pid])
        yield server.pid
    finally:
        server.kill()
        server.wait()


def send(files: list[Path], senders: int, server: int) -> tuple[float, float]:
    """Seconds until the last sender has exited, and the server's processor time meanwhile.

    The server is held until all senders wait for it, so that their own start is not timed.
    """
    options = ["-aet", "PACS", "-aec", "NODE", "--required", "127.0.0.1", str(DICOM_PORT)]
    os.sync()
    os.kill(server, signal.SIGSTOP)
    running = [
        subprocess.Popen([STORESCU, *options, *files[first::senders]], env=ENVIRONMENT)
        for first in range(senders)
    ]
    await_rest([sender.pid for sender in running])
    used, start = processor_seconds(server), time.monotonic()
    os.kill(server, signal.SIGCONT)
    statuses = [sender.wait() for sender in running]
    seconds = time.monotonic() - start
    assert not any(statuses), statuses
    return seconds, processor_seconds(server) - used


def contents(paths: list[Path]) -> list[tuple[str, int]]:
    images = map(pydicom.dcmread, paths)
    return sorted((image.SOPInstanceUID, hash(image.PixelData)) for image in images)


def with_idle_worker(programs: Path) -> Path:
    """A copy of the programs whose worker takes jobs and does nothing, so no analysis competes."""
    programs.mkdir()
    for name in ("orbitd", "orbitd-receiver", "orbitd-sender"):
        shutil.copy(PROGRAMS / name, programs)
    (programs / "orbitd-worker").write_text(IDLE_WORKER)
    (programs / "orbitd-worker").chmod(0o755)
    return programs / "orbitd"


def time_node(folder: Path, files: list[Path], senders: int) -> tuple[float, float]:
    orbitd = with_idle_worker(folder / "bin")
    settings = {
        "node": {"ae_title": "NODE", "listen": f"127.0.0.1:{DICOM_PORT}", "data_dir": "data"},
        "sources": [{"ae_title": "PACS", "address": "127.0.0.1"}],
    }
    (folder / "orbitd.yaml").write_text(json.dumps(settings))
    command: list[str | Path] = [orbitd, "serve", "--config", folder / "orbitd.yaml"]
    with serving(command, folder / "log", "is listening") as server:
        times = send(files, senders, server)
    with contextlib.closing(sqlite3.connect(folder / "data/orbitd.db")) as database:
        names = database.execute("SELECT file FROM instances").fetchall()
    assert contents([folder / "data/spool" / name for (name,) in names]) == contents(files)
    return times


def time_orthanc(
    folder: Path, files: list[Path], senders: int, **tuning: int
) -> tuple[float, float]:
    settings = {
        "DicomAet": "NODE",
        "DicomPort": DICOM_PORT,
        "HttpPort": HTTP_PORT,
        "StorageDirectory": str(folder / "storage"),
        "IndexDirectory": str(folder / "index"),
        "SyncStorageArea": True,
        "Plugins": [],
    } | tuning
    (folder / "orthanc.json").write_text(json.dumps(settings))
    with serving([ORTHANC, folder / "orthanc.json"], folder / "log", "has started") as server:
        times = send(files, senders, server)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{HTTP_PORT}/instances") as answer:
            assert len(json.load(answer)) == FILES
    assert contents(list(folder.glob("storage/*/*/*"))) == contents(files)
    return times


def time_floor(folder: Path, files: list[Path]) -> float:
    """Writes the same bytes from memory, one file after another, each synced with its folder."""
    payloads = [path.read_bytes() for path in files]
    parent = os.open(folder, os.O_RDONLY)
    os.sync()
    start = time.monotonic()
    for number, payload in enumerate(payloads):
        with (folder / str(number)).open("wb") as file:
            file.write(payload)
            file.flush()
            os.fsync(file.fileno())
        os.fsync(parent)
    seconds = time.monotonic() - start
    os.close(parent)
    return seconds


def measure(scratch: Path) -> list[Row]:
    files = write_files(scratch / "files")

    def afresh[T](run: Callable[..., T], *arguments: int) -> T:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            return run(Path(folder), files, *arguments)

    servers: dict[str, Callable[..., tuple[float, float]]] = {
        "orbitd": time_node,
        "Orthanc": time_orthanc,
        "tuned Orthanc": partial(time_orthanc, **TUNING),
    }
    clock, processor, floor = defaultdict(list), defaultdict(list), []
    for turn in range(ROUNDS):
        floor.append(afresh(time_floor))
        for senders in LEAST_RATIO:
            for name in list(servers)[:: -1 if turn % 2 else 1]:
                seconds, used = afresh(servers[name], senders)
                clock[name, senders].append(seconds)
                processor[name, senders].append(used)

    rows = [Row("floor: writing and syncing them in turn, s", floor)]
    for senders, least in LEAST_RATIO.items():
        for name in servers:
            rows.append(Row(f"from {senders}: {name}, s", clock[name, senders]))
            rows.append(Row(f"from {senders}: {name}, processor s", processor[name, senders]))
        for peer in list(servers)[1:]:
            gain = ratios(clock[peer, senders], clock["orbitd", senders])
            target = least if peer == "Orthanc" else None
            rows.append(Row(f"from {senders}: times as fast as {peer}", gain, least=target))
    return rows


def main() -> None:
    enter_private_network()
    use_two_cores()
    with tempfile.TemporaryDirectory() as scratch:
        check_machine(Path(scratch))
        rows = measure(Path(scratch))
    report(f"Receiving {FILES} CT files", rows)


if __name__ == "__main__":
    main()
