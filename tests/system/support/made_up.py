"""Results of made-up findings, written by `write_reports.c` with no model.

A case has the `files` of a series. It is not analysed if they cannot be read, or if it has a
`refusal`. Otherwise it has equal globes and orbits around its `eyes`, and may have:

    gas            a flag on the left globe
    flags          more of them: each a code, a side, and perhaps a point and a line
    masses         a list of mass(); without it, they were not searched for
    mass_reason    why the search failed or was not attempted
    clinical       the segmenter was evaluated on patients
    site_trained   the classifier learned from patients
    diagnosis      the classifier may write Benign and Malignant
    label_maps     they are written, as with --nifti
    replaces       the result replaces the SR 2.25.77

Every mass is given the class Benign or Malignant, which only `diagnosis` may let through.
"""

import json
import subprocess
from pathlib import Path

import batch

EYES = [[-32, -70, 0], [32, -70, 0]]


def mass(centre, radius, *, score=None, hu=54, reason=None) -> dict:
    side = "left" if centre[0] > 0 else "right"
    return {
        "side": side,
        "centre": centre,
        "radius": radius,
        "score": score,
        "hu": hu,
        "reason": reason,
    }


def write(orbitd: Path, out: Path, cases: dict[str, dict]) -> dict[str, batch.Result]:
    """Also writes `out/results.csv`, with a row for each case in order."""
    given = [{"eyes": EYES, "out": out / name} | case for name, case in cases.items()]
    (out / "cases.json").write_text(json.dumps(given, default=str))
    program = orbitd.parents[1] / "tests" / "write_reports"
    subprocess.run([program, out / "cases.json", out / "results.csv"], check=True, timeout=300)
    return {
        name: batch.Result(
            json.loads((out / name / "result.json").read_text()),
            out / name,
            case["files"][0].parent,
        )
        for name, case in cases.items()
    }
