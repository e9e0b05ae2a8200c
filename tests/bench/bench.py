"""Times `orbitd run` on a phantom of 160 slices of 512 x 512 with a mass in each orbit, from start
to exit, on two cores."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import ndimage

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "models"))

from training.dicom_writer import AXIAL, write_slices  # noqa: E402
from training.phantom import Eye, Head, Mass  # noqa: E402

RUNS = 5
SLICES, PIXELS, PIXEL_MM = 160, 512, 0.45
HEIGHTS, CORNER = np.arange(SLICES) - 60.0, -(PIXELS - 1) / 2 * PIXEL_MM
TARGETS = {"start to exit, s": 10, "masses, s": 3, "peak memory, MB": 2000}
EYE = Eye(forward_mm=3, masses=(Mass(),))


def phantom_slices() -> np.ndarray:
    axis = (np.arange(PIXELS // 2) - (PIXELS / 2 - 1) / 2) * 2 * PIXEL_MM
    rng = np.random.default_rng(0)
    pixels = np.empty((SLICES, PIXELS, PIXELS), np.float32)
    for k, z in enumerate(HEIGHTS):
        half = Head(EYE, EYE).hu(np.stack(np.broadcast_arrays(axis, axis[:, None], z), -1))
        pixels[k] = ndimage.zoom(half, 2, order=1) + rng.normal(0, 8, (PIXELS, PIXELS))
    return pixels


def write_scan(folder: Path) -> None:
    positions = [(CORNER, CORNER, z) for z in HEIGHTS]
    write_slices(folder, phantom_slices(), positions, AXIAL, PIXEL_MM, 1.0)


def run_once(scan: Path, out: Path, both_masses: bool = True) -> dict[str, float]:
    """The memory is that of the largest process, which is the worker."""
    program = Path(os.environ.get("ORBITD_BUILD", ROOT / "build")) / "bin" / "orbitd"
    report = out.with_suffix(".txt")
    # A small parent in between, since a child's peak would start at this process's own.
    measure = "import resource,subprocess,sys; subprocess.run(sys.argv[1:], check=True);"
    measure += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    command = [sys.executable, "-S", "-c", measure, program, "run", scan, "--out", out]
    start = time.monotonic()
    with report.open("w") as file:
        subprocess.run([*command, "--device", "cpu"], check=True, stdout=file, stderr=file)
    seconds = time.monotonic() - start
    result = json.loads(next(out.glob("*/result.json")).read_text())
    assert result["globes"]["igvd_ml"] is not None, result
    scored = [mass["score"] is not None for mass in result["masses"]["found"]]
    assert scored == [True] * 2 or not both_masses, result
    stages = {f"{stage}, s": value for stage, value in result["seconds"].items()}
    peak = int(report.read_text().split()[-1]) * 1024 / 1e6
    return {"start to exit, s": seconds, **stages, "peak memory, MB": peak}


def main() -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as scratch:
        scan = Path(scratch, "scan")
        write_scan(scan)
        runs = [run_once(scan, Path(scratch, f"out{i}")) for i in range(RUNS + 1)][1:]
    print(f"{'':20}{'median':>9}{'least':>9}{'most':>9}")
    medians = {}
    for name in runs[0]:
        values = [run[name] for run in runs]
        medians[name] = statistics.median(values)
        print(f"{name:20}{medians[name]:9.2f}{min(values):9.2f}{max(values):9.2f}")
    if missed := [f"{name}: {most}" for name, most in TARGETS.items() if medians[name] > most]:
        sys.exit(f"over the target for {'; '.join(missed)}")


if __name__ == "__main__":
    main()
