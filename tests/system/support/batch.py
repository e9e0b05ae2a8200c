"""Builds many series and gives them to one `orbitd run`, so that the models load once."""

import copy
import csv
import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import PIL.Image
import pydicom
from pydicom.dataset import Dataset
from pydicom.uid import generate_uid

import dicom_checks
from training.data import dicom_writer
from training.data.phantom import Eye, Head

# The sides differ, so that a swap shows.
HEAD = Head(left=Eye(volume_fraction=0.75))


@dataclass
class Result:
    json: dict
    folder: Path
    source: Path

    @property
    def volumes(self) -> tuple[float, float]:
        return self.json["globes"]["right_ml"], self.json["globes"]["left_ml"]

    @property
    def orbit_volumes(self) -> tuple[float, float]:
        return self.json["orbits"]["right_ml"], self.json["orbits"]["left_ml"]

    @property
    def left_out(self) -> dict[str, int]:
        return {entry["reason"]: entry["images"] for entry in self.json["source"]["left_out"]}

    @property
    def objects(self) -> list[Path]:
        return sorted(self.folder.glob("*.dcm"))

    @property
    def picture(self) -> np.ndarray:
        return np.asarray(PIL.Image.open(self.folder / "summary.png").convert("RGB"))

    def _parts(self) -> tuple[np.ndarray, np.ndarray]:
        """What lies above and below the rule that crosses the picture."""
        picture = self.picture.astype(int)
        under_banner = 140 + np.argmax((picture[140:, 0] == 0).all(axis=-1))
        body = picture[under_banner + 20 :, 20:-20]
        rule = np.argmax((body == 62).all(axis=(1, 2)))
        return body[:rule], body[rule + 16 :]

    @property
    def cards(self) -> np.ndarray:
        """The flags and their views. Up to three have 4 pixels to the mm."""
        return self._parts()[0]

    @property
    def views(self) -> np.ndarray:
        """The three views that have every outline, at 4 pixels to the mm."""
        return self._parts()[1][:688, :500]

    @property
    def tables(self) -> np.ndarray:
        return self._parts()[1][:, 520:1090]

    def segments(self) -> dict[str, dicom_checks.Segment]:
        return dicom_checks.read_all_segments(self.folder, self.source)


def run(orbitd: Path, *arguments, **options) -> subprocess.CompletedProcess:
    return subprocess.run(
        [orbitd, "run", *arguments], capture_output=True, text=True, timeout=600, **options
    )


def read_table(out: Path) -> list[dict[str, str]]:
    with open(out / "results.csv", newline="", encoding="utf-8") as table:
        return list(csv.DictReader(table))


def read_results(out: Path) -> list[Result]:
    folders = [(out / row["folder"], Path(row["source"])) for row in read_table(out)]
    return [Result(json.loads((f / "result.json").read_text()), f, s) for f, s in folders]


def scan(folder: Path, head: Head = HEAD, **options) -> list[Dataset]:
    return [pydicom.dcmread(path) for path in dicom_writer.write_series(folder, head, **options)]


def renewed(images: list[Dataset]) -> list[Dataset]:
    """A copy that is a new series."""
    images, series_uid = copy.deepcopy(images), generate_uid()
    for image in images:
        image.SeriesInstanceUID = series_uid
        image.SOPInstanceUID = generate_uid()
    return images


def save(folder: Path, images: list[Dataset]) -> list[Path]:
    folder.mkdir(parents=True)
    paths = [folder / f"{number:04d}" for number in range(len(images))]
    for path, image in zip(paths, images, strict=True):
        syntax = image.file_meta.TransferSyntaxUID
        image.file_meta.MediaStorageSOPClassUID = image.SOPClassUID
        image.file_meta.MediaStorageSOPInstanceUID = image.SOPInstanceUID
        pydicom.dcmwrite(
            path,
            image,
            implicit_vr=syntax.is_implicit_VR,
            little_endian=syntax.is_little_endian,
            force_encoding=True,
        )
    return paths


def analyse(
    orbitd: Path,
    root: Path,
    builders: dict[str, Callable[[Path, list[Dataset]], object]],
    clean: list[Dataset] | None = None,
) -> dict[str, Result]:
    """Each builder fills a folder, given a fresh copy of the series that is analysed as "clean".

    That is the phantom, unless the caller has written another into `root/in/clean`.
    """
    clean = clean or scan(root / "in" / "clean")
    for name, build in builders.items():
        build(root / "in" / name, renewed(clean))
    finished = run(orbitd, root / "in", "--out", root / "out")
    assert (root / "out" / "results.csv").exists(), finished.stderr
    return {result.source.name: result for result in read_results(root / "out")}
