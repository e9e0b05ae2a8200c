"""Compares `orbitd run` on 300 slices of 512 x 512 with ten times as many, on two cores."""

import os
import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
from bench import AXIAL, CORNER, HEIGHTS, PIXEL_MM, phantom_slices, run_once, write_slices
from pydicom.uid import generate_uid

MOST_RATIO, MOST_MB = 12, 2000
# Slices, and the step between them. Each series ends at the top of the same head.
SERIES = {"usual": (300, 0.5), "ten times as long": (3000, 0.5), "ten times as fine": (3000, 0.05)}


def write_scan(folder: Path, head: np.ndarray, count: int, step_mm: float) -> None:
    """Interpolates the head's slices and adds noise. Below them, the lowest goes on."""
    uids = ("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID")
    shared = {keyword: generate_uid() for keyword in uids}
    rng, size = np.random.default_rng(0), head[0].size
    noise = 10 * rng.standard_normal(2 * size, np.float32)
    for number in range(1, count + 1):
        z = HEIGHTS[-1] - (count - number) * step_mm
        below, part = divmod(max(float(z - HEIGHTS[0]), 0), 1)
        pair = head[int(below) : int(below) + 2]
        pixels = pair[:1] + part * (pair[-1:] - pair[:1])
        pixels += noise[rng.integers(size) :][:size].reshape(pixels.shape)
        place = [(CORNER, CORNER, z)]
        attributes = shared | {"InstanceNumber": number}
        (path,) = write_slices(folder / "new", pixels, place, AXIAL, PIXEL_MM, 1.0, **attributes)
        path.rename(folder / str(number))


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(head: np.ndarray, count: int, step_mm: float) -> tuple[float, float, float]:
    with tempfile.TemporaryDirectory() as scratch:
        write_scan(Path(scratch, "scan"), head, count, step_mm)
        before = processor_seconds()
        run = run_once(Path(scratch, "scan"), Path(scratch, "out"), both_masses=False)
    return run["start to exit, s"], processor_seconds() - before, run["peak memory, MB"]


def main() -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    head, runs = phantom_slices(), {}
    print(f"{'':20}{'slices':>8}{'clock, s':>10}{'processor, s':>14}{'peak, MB':>10}")
    for name, (count, step_mm) in SERIES.items():
        clock, processor, peak = runs[name] = measure(head, count, step_mm)
        print(f"{name:20}{count:8}{clock:10.1f}{processor:14.1f}{peak:10.0f}", flush=True)
    most_seconds = MOST_RATIO * runs["usual"][0]
    if any(clock > most_seconds or peak > MOST_MB for clock, _, peak in runs.values()):
        sys.exit(f"over the target of {MOST_RATIO} times the usual time, or of {MOST_MB} MB")


if __name__ == "__main__":
    main()
