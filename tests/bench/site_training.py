"""`orbitd-site` fine-tunes and evaluates the mass model, on small and on large phantoms.

Preparing and evaluating both put each series through `orbitd run`, so that alone is their floor. A
step's floor is the same network's forward and backward pass on a batch that is at hand.
"""

import csv
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from figures import PROGRAMS, ROOT, Row, report, use_two_cores
from head import CORNER, EYE, HEAD, HEIGHTS, PIXEL_MM, phantom_slices

from site_support import SCAN, Patient, write_scan, write_seg
from small_models import grid
from training.data.images import Image
from training.networks.manifest import SHIPPED, checksum, read_manifest
from training.networks.unets import channels_last
from training.site import starts
from training.train.fit import load_checkpoint

SMALL, LARGE = 4, 2  # patients
STEPS = 40  # as many as one round of simulation feeds


def enrol_small(folder: Path) -> None:
    for number in range(1, SMALL + 1):
        patient = Patient(str(number), "malignant")
        files = patient.write_scan(folder / patient.id)
        write_seg(folder / f"{patient.id}.dcm", files[0], {"tumour": patient.mass(SCAN)})


def enrol_large(folder: Path) -> None:
    """The usual head, with other noise for each patient."""
    pixels = phantom_slices()
    on = grid((CORNER, CORNER, HEIGHTS[0]), np.diag([PIXEL_MM, PIXEL_MM, 1]), pixels.shape)
    near = on.crop(np.array([[-40, -70, -15], [40, -35, 15]]))
    distances = [HEAD.mass_distance(near.points(), side, *EYE.masses) for side in (0, 1)]
    mask = Image(np.minimum(*distances) < 0, near.affine)
    for number in range(1, LARGE + 1):
        noise = np.random.default_rng(number).normal(0, 2, pixels.shape[1:]).astype(np.float32)
        files = write_scan(folder / str(number), pixels + noise, str(number), on)
        write_seg(folder / f"{number}.dcm", files[0], {"tumour": mask})


def run(folder: Path, *command: object) -> dict[str, float]:
    """The seconds until each line that it printed, and under "" until its exit."""
    os.sync()
    start, words = time.monotonic(), list(map(str, command))
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        lines = {line: time.monotonic() - start for line in process.stdout or ()}
    assert process.returncode == 0, lines
    return lines | {"": time.monotonic() - start}


def site(folder: Path, *words: object) -> dict[str, float]:
    return run(folder, ROOT / "scripts" / "orbitd-site", *words, "--program", PROGRAMS / "orbitd")


def train(folder: Path, patients: int, steps: int) -> tuple[float, float, float]:
    """Seconds until the first step, for each step, and after the last."""
    lines = site(folder, "train", "mass", "data", "--hold-out", 0, "--steps", steps)
    first, last = (
        next(at for line, at in lines.items() if line.startswith(words))
        for words in ("mass: from step 0", "mass: 100%")
    )
    manifest = read_manifest(folder / "site-models" / "mass")
    assert manifest["site_training"]["patients"] == patients, lines
    assert checksum(manifest) != checksum(read_manifest(SHIPPED / "mass"))
    assert load_checkpoint(next(folder.glob("site-work/mass/*/mass.pt")))["step"] == steps
    return first, (last - first) / steps, lines[""] - last


def evaluate(folder: Path, patients: int) -> float:
    """The shipped model, since the one trained here has seen these patients."""
    seconds = site(folder, "evaluate", "mass", "data", "--models", "shipped")[""]
    table = (folder / "site-work/mass/evaluation/patients.csv").read_text("utf-8-sig")
    overlaps = [float(row["dice"]) for row in csv.DictReader(table.splitlines())]
    assert len(overlaps) == patients and max(overlaps) > 0.5, table
    return seconds


def bare_step_seconds() -> float:
    recipe, times = starts.from_folder("mass", SHIPPED / "mass"), []
    network, spec = channels_last(recipe.network(recipe.input)), recipe.input
    inputs = torch.rand(recipe.batching["cpu"].batch, spec.channels, *spec.size[::-1])
    for _ in range(6):
        start = time.monotonic()
        with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
            logits = network(inputs)
        logits.float().mean().backward()
        times.append(time.monotonic() - start)
    return float(np.median(times[1:]))


def measure(folder: Path, title: str, patients: int, starting: float, steps: int) -> list[Row]:
    """Training reads crops, so its steps are timed on one size of series only."""
    alone = run(folder, PROGRAMS / "orbitd", "run", "data", "--out", "alone")[""]
    assert len(list(folder.glob("alone/*/sr.dcm"))) == patients
    preparing, step, exporting = train(folder, patients, steps)
    rows = [
        Row(f"{patients} {title}: orbitd run, s a case", [alone / patients]),
        Row("  preparing, s a case", [(preparing - starting) / patients]),
        Row("  evaluating, s a case", [(evaluate(folder, patients) - starting) / patients]),
    ]
    if steps == STEPS:
        rows.append(Row("  a step, with its simulation, s", [step]))
        rows.append(Row("  a step of the bare network, s", [bare_step_seconds()]))
        rows.append(Row("  writing the model, s", [exporting]))
    return rows


def main() -> None:
    use_two_cores()
    torch.set_num_threads(2)
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        enrol_small(small / "data")
        enrol_large(large / "data")
        starting = site(small, "train", "--help")[""]
        rows = [Row("starting, which the rest leave out, s", [starting])]
        rows += measure(small, "series of 20 small slices", SMALL, starting, STEPS)
        rows += measure(large, "series of 160 x 512 x 512", LARGE, starting, 1)
    report("A site's mass model", rows)


if __name__ == "__main__":
    main()
