"""The worker on a GPU: its speed beside the published network's, and its volumes beside the CPU's.
An argument names another device than `cuda`."""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import torch
from figures import PROGRAMS, Row, report
from head import phantom_slices, write_scan
from peer import Peer
from timing import Worker

RUNS = 9
WORKERS = 4
ROUNDING_ML = 0.01


def series_a_second(device: str, files: list[Path], out: Path) -> float:
    """Of several workers that share the card and the cores."""

    def work(number: int, runs: range) -> None:
        for run in runs:
            workers[number].analyse(files, out / f"{number}-{run}")

    threads = max(len(os.sched_getaffinity(0)) // WORKERS, 1)
    with ExitStack() as stack, ThreadPoolExecutor(WORKERS) as pool:
        workers = [stack.enter_context(closing(Worker(device, threads))) for _ in range(WORKERS)]
        list(pool.map(work, range(WORKERS), [range(-1, 0)] * WORKERS))
        start = time.monotonic()
        list(pool.map(work, range(WORKERS), [range(RUNS)] * WORKERS))
        return WORKERS * RUNS / (time.monotonic() - start)


def volumes(scans: list[Path], device: str, out: Path) -> dict[tuple[str, ...], float]:
    command = [PROGRAMS / "orbitd", "run", *scans, "--out", out, "--device", device]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    found = {}
    for path in out.glob("*/result.json"):
        result = json.loads(path.read_text())
        for part in ("globes", "orbits"):
            for side in ("right_ml", "left_ml"):
                found[result["series_uid"], part, side] = result[part][side]
        for number, mass in enumerate(result["masses"]["found"]):
            found[result["series_uid"], "mass", str(number)] = mass["volume_ml"]
    return {key: value for key, value in found.items() if value is not None}


def agreement(scans: list[Path], device: str, out: Path) -> list[Row]:
    runs = enumerate(("cpu", device, device))
    cpu, gpu, again = (volumes(scans, name, out / str(number)) for number, name in runs)
    both = cpu.keys() & gpu.keys()
    apart = [100 * max(abs(gpu[key] - cpu[key]) - ROUNDING_ML, 0) / cpu[key] for key in both]
    return [
        Row("volumes compared", [len(apart)], least=6),
        Row("volumes that only one device gave", [len(cpu.keys() ^ gpu.keys())], most=0),
        Row("largest difference from the CPU beyond rounding, %", [max(apart)], most=0.5),
        Row("volumes that differ on a second run", [len(gpu.items() ^ again.items())], most=0),
    ]


def main(device: str) -> None:
    if device != "cpu" and not torch.cuda.is_available():
        sys.exit("PyTorch finds no CUDA device")
    hu = phantom_slices()
    peer = Peer(hu, device, torch.float32 if device == "cpu" else torch.float16)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        files = write_scan(scratch / "scan", hu)
        os.sync()
        with closing(Worker(device, 0)) as worker:
            pairs = [
                (peer.seconds(), worker.analyse(files, scratch / f"warm{run}")[0])
                for run in range(RUNS + 1)
            ][1:]
        real = [Path(os.environ["ORBITD_DATA"])] if os.environ.get("ORBITD_DATA") else []
        rows = [
            Row("published network, s", [theirs for theirs, _ in pairs]),
            Row("warm worker, s", [ours for _, ours in pairs], most=0.25),
            Row("series a second", [series_a_second(device, files, scratch)], least=10),
            *agreement([scratch / "scan", *real], device, scratch / "volumes"),
        ]
    report(device if device == "cpu" else torch.cuda.get_device_name(device), rows)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "cuda")
