"""Scans of every extent and syntax in a warm worker, each in turn with the usual head."""

import os
import shutil
import statistics
import tempfile
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import compress
from pathlib import Path

from bodies import SYNTAXES, compressed, write_body
from decoders import decoding
from figures import Row, ratios, report, use_two_cores
from head import HEIGHTS, phantom_slices, write_scan
from timing import Worker

RUNS, MOST_RATIO, MOST_REFUSAL_SECONDS = 5, 1.5, 0.1
THROUGH_ORBITS = (HEIGHTS >= -36) & (HEIGHTS < 28)  # the 64 mm that the orbits' network reads
# The slices, their step and the field of view in mm.
EXTENTS = {
    "head and neck": (350, 1, 280),
    "whole body": (900, 2, 500),
    "a field of 500 mm": (160, 1, 500),
    "1,500 slices": (1500, 0.5, 350),
}

type Timer = Callable[[], float]


def beyond_headers(worker: Worker, files: list[Path], out: Path) -> float:
    seconds, result = worker.analyse(files, out, None)
    shutil.rmtree(out)
    return seconds - result["seconds"]["headers"]


def against(head: Timer, *others: Timer) -> list[list[float]]:
    """The times of each of the others over the head's. The first round only warms up."""
    os.sync()
    rounds = [[timer() for timer in (*others, head)] for _ in range(RUNS + 1)]
    *theirs, heads = map(list, zip(*rounds[1:], strict=True))
    return [ratios(times, heads) for times in theirs]


def in_syntax(worker: Worker, head: list[Path], folder: Path, out: Path, syntax: str) -> list[Row]:
    """The target is the decoder's floor, where that is above the usual one."""
    files = compressed(head, folder, syntax)
    plain, coded = (list(compress(series, THROUGH_ORBITS)) for series in (head, files))
    timers = [partial(beyond_headers, worker, series, out) for series in (head, files)]
    times, floor = against(*timers, decoding(plain, coded, folder, syntax))
    most = max(MOST_RATIO, round(statistics.median(floor), 2))
    return [
        Row(f"{syntax}, times the head's", times, most=most),
        Row(f"  floor: decoding {len(coded)} slices, times the head's", floor),
    ]


def real_scans(worker: Worker, out: Path) -> list[Row]:
    """As they come, which is compressed. Each is new to the worker."""
    rows = []
    for modality in ("ct", "mr"):
        folders = sorted(Path(os.environ["ORBITD_DATA"], modality).glob("*/dicom"))
        seconds = [worker.answer(sorted(f.iterdir()), out / f.parent.name)[0] for f in folders]
        rows.append(Row(f"{len(folders)} real scans of {modality.upper()}, s", seconds))
    return rows


def main() -> None:
    use_two_cores()
    rows = []
    with tempfile.TemporaryDirectory() as folder, closing(Worker("cpu", 0)) as worker:
        scan, out = Path(folder, "scan"), Path(folder, "out")
        head = write_scan(Path(folder, "head"), phantom_slices())
        for name, extent in EXTENTS.items():
            both = head, write_body(scan, *extent)
            (times,) = against(*(partial(beyond_headers, worker, files, out) for files in both))
            rows.append(Row(f"{name}, times the head's", times, most=MOST_RATIO))
            shutil.rmtree(scan)
        for syntax in SYNTAXES:
            rows += in_syntax(worker, head, scan, out, syntax)
            shutil.rmtree(scan)
        chest = write_body(scan, 160, 2, 400, top_mm=-180)
        answers = [worker.answer(chest, out) for _ in range(RUNS)]
        assert all("No orbits" in answer["reason"] and not answer["head"] for _, answer in answers)
        rows.append(Row("a chest, refused, s", [s for s, _ in answers], most=MOST_REFUSAL_SECONDS))
        rows += real_scans(worker, out) if "ORBITD_DATA" in os.environ else []
        rows.append(Row("peak resident, MB", [worker.peak_mb()], most=1000))
    report("Other scans, beyond reading their headers", rows)


if __name__ == "__main__":
    main()
