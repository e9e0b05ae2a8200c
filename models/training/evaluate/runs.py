"""Puts series through the real `orbitd run`, and reads what it gives."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pydicom
from numpy.typing import NDArray

from training.data.dicom_reader import Stack, read_stack
from training.data.dicom_writer import write_slices
from training.data.images import Image, Series
from training.data.masks import read_seg
from training.data.meshes import read_stl
from training.evaluate.estimates import dice

SIDES = ("right", "left")
NOUNS = {"superior_group": "superior muscle group", "fat": "orbital fat"}
AS_MR: dict[str, Any] = {"Modality": "MR", "SOPClassUID": pydicom.uid.MRImageStorage}


def noun_of(structure: str) -> str:
    return NOUNS.get(structure, structure.replace("_", " "))


@dataclass
class Outcome:
    """What the node made of one series."""

    scan: Stack
    result: dict[str, Any]  # result.json
    segs: Sequence[pydicom.Dataset]
    report: pydicom.Dataset  # the SR, or empty
    meshes: dict[str, NDArray] = field(default_factory=dict)  # by the file's stem

    @cached_property
    def segments(self) -> dict[str, Image]:
        return {mask.name: mask.image for seg in self.segs for mask in read_seg(seg, self.scan)}

    def volumes(self, structure: str) -> list[float | None]:
        """Of the right and the left "globe" or "orbit"."""
        return [self.result[f"{structure}s"][f"{side}_ml"] for side in SIDES]

    def values(self, structure: str, measure: str) -> NDArray:
        """The right and the left one, NAN where there is none."""
        for one in self.result["measurements"]:
            if (one["structure"], one["measure"]) == (structure, measure):
                return np.array([one[side] for side in SIDES], float)
        return np.full(2, np.nan)

    def missed(self, structure: str) -> list[bool]:
        """For each side, whether the model found too little of it."""
        reasons = {element.value for element in self.report.iterall() if element.VR == "UT"}
        return [
            f"The {side} {noun_of(structure)} could not be outlined." in reasons for side in SIDES
        ]

    def dice(self, structure: str, labels: list[Image], series: Series) -> list[float]:
        """NAN where there is no volume."""
        noun = noun_of(structure)
        return [
            overlap(self.segments[f"{side.title()} {noun}"], label, series) if ml > 0 else np.nan
            for side, label, ml in zip(SIDES, labels, self.values(structure, "volume"), strict=True)
        ]


@dataclass(frozen=True)
class Program:
    path: Path
    models: dict[str, Path]  # the folders that replace shipped ones, by role
    threads: int | None = 1
    limits: TextIO | None = None  # takes the log, with each comparison of a value with its limit
    stl: bool = False

    def run(self, scans: Sequence[Stack]) -> Iterator[Outcome]:
        """In the order of the scans, with one start of the program."""
        if not self.path.exists():
            raise FileNotFoundError(f"{self.path} is missing: run make, or give --program")
        folders: dict[str, Any] = {role: str(path.resolve()) for role, path in self.models.items()}
        if "anatomy" in folders:
            folders["others"] = [folders.pop("anatomy")]
        analysis = {"models": folders} | ({"threads": self.threads} if self.threads else {})
        command = [str(self.path.resolve()), "run", "in", "--out", "out", "--config", "config"]
        command += ["--stl"] * self.stl
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "in").mkdir()
            for number, path in enumerate(path for scan in scans for path in scan.files.values()):
                Path(scratch, "in", str(number)).symlink_to(path.resolve())
            config = json.dumps({"analysis": analysis}, ensure_ascii=False)
            Path(scratch, "config").write_text(config)
            env = os.environ | ({"G_MESSAGES_DEBUG": "limits"} if self.limits else {})
            subprocess.run(
                command, cwd=scratch, env=env, stdout=subprocess.DEVNULL, stderr=self.limits
            )
            if not Path(scratch, "out", "results.csv").exists():
                raise ChildProcessError("orbitd run stopped, for the reason above")
            files = Path(scratch).glob("out/*/result.json")
            results = {json.loads(file.read_bytes())["series_uid"]: file for file in files}
            for scan in scans:
                if scan.uid not in results:
                    raise ChildProcessError(f"orbitd could not read {scan}")
                file, sr = results[scan.uid], results[scan.uid].with_name("sr.dcm")
                segs = [pydicom.dcmread(path) for path in sorted(file.parent.glob("seg*.dcm"))]
                report = pydicom.dcmread(sr) if sr.exists() else pydicom.Dataset()
                meshes = {path.stem: read_stl(path) for path in file.parent.glob("*.stl")}
                yield Outcome(scan, json.loads(file.read_bytes()), segs, report, meshes)

    def analyse[Name](
        self, variants: Iterable[tuple[Name, Series]], modality: str = "CT"
    ) -> dict[Name, Outcome]:
        """Of series in memory, which are written out one by one."""
        scans, attributes = {}, AS_MR if modality == "MR" else {}
        with tempfile.TemporaryDirectory() as scratch:
            for number, (name, series) in enumerate(variants):
                write_slices(Path(scratch, str(number)), **vars(series), **attributes)
                scans[name] = read_stack(Path(scratch, str(number)))
            outcomes = dict(zip(scans, self.run(list(scans.values())), strict=True))
        if failed := [name for name, one in outcomes.items() if one.result["outcome"] == "failed"]:
            raise ChildProcessError(f"orbitd failed on {failed}")
        return outcomes


def overlap(first: Image, second: Image, series: Series) -> float:
    """Dice on the scan's own voxels, whose centres are looked up in each mask."""
    reach = np.concatenate([first.corners(), second.corners()]) @ series.normal
    heights = series.positions @ series.normal
    points = series.points((heights >= reach.min()) & (heights <= reach.max()))
    return dice(*(np.flatnonzero(mask.at(points) >= 0.5) for mask in (first, second)))
