"""Scans of every extent and syntax in a warm worker, each in turn with the usual head."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from bodies import SYNTAXES, compressed, write_body
from figures import Row, ratios, report, use_two_cores
from head import phantom_slices, write_scan
from timing import Worker

RUNS, MOST_RATIO, MOST_REFUSAL_SECONDS = 5, 1.5, 0.1
# The slices, their step and the field of view in mm.
EXTENTS = {
    "head and neck": (350, 1, 280),
    "whole body": (900, 2, 500),
    "a field of 500 mm": (160, 1, 500),
    "1,500 slices": (1500, 0.5, 350),
}


def beyond_headers(worker: Worker, files: list[Path], out: Path) -> float:
    seconds, result = worker.analyse(files, out, None)
    shutil.rmtree(out)
    return seconds - result["seconds"]["headers"]


def against_head(worker: Worker, head: list[Path], files: list[Path], out: Path) -> list[float]:
    os.sync()
    pairs = [[beyond_headers(worker, one, out) for one in (files, head)] for _ in range(RUNS + 1)]
    return ratios(*map(list, zip(*pairs[1:], strict=True)))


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
        writers: dict[str, Callable[[], list[Path]]] = {
            name: partial(write_body, scan, *extent) for name, extent in EXTENTS.items()
        } | {syntax: partial(compressed, head, scan, syntax) for syntax in SYNTAXES}
        for name, write in writers.items():
            times = against_head(worker, head, write(), out)
            rows.append(Row(f"{name}, times the head's", times, most=MOST_RATIO))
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
