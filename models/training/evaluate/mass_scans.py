"""Real scans with planted masses and without, which are made once and kept in a folder.

FOLDER/labels/             the label maps that they were made with
FOLDER/SCAN/VARIANT/       DICOM files, truth.json, and each mass on the scan's voxels
"""

import json
import shutil
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import cycle
from pathlib import Path

import numpy as np

from training.data.dicom_reader import Stack, read_stack
from training.data.dicom_writer import write_slices
from training.data.images import Image, Series
from training.data.scans import Labelled
from training.evaluate import alterations as alter
from training.evaluate.look_alikes import enhanced, look_alikes
from training.evaluate.mass_kinds import NEED_PARTS, SCORED, VOLUMES_ML, draw_growth
from training.evaluate.mass_truth import Truth, truth_of
from training.evaluate.orbit_space import OrbitSpace
from training.evaluate.planted import plant
from training.evaluate.runs import AS_MR, SIDES
from training.labels.command import label_scan
from training.labels.maps import MUSCLES, VALUES, LabelMap, load_map, save_map

PARTS = ("optic_nerve", *MUSCLES, "lacrimal_gland")
ENHANCED_SHARE = 0.35
LAYOUTS = (
    (0, 1),
    (0, 1),
    (0,),
    (0, 1),
    (0, 1),
    (1,),
)  # the sides that get a mass, series by series

type Masses = list[tuple[Truth, Image]]


@dataclass(frozen=True)
class Plan:
    """How many masses a scan gets."""

    of_each_scored: int
    of_each_other: int
    look_alikes: bool = True


@dataclass
class Variant:
    scan: Labelled
    name: str
    stack: Stack
    masses: Masses


def variants_of(
    scan: Labelled, plan: Plan, others: Sequence[Labelled], folder: Path
) -> list[Variant]:
    """Where a scan is too coarse for labels of the parts, one of the `others` may lend its own."""
    own = folder / scan.name
    if not own.exists():
        print("planting masses in", scan.name, flush=True)
        unfinished = own.with_name(own.name + ".part")
        shutil.rmtree(unfinished, ignore_errors=True)
        twins = [scan, *(other for other in others if other.head == scan.head)]
        subject = Subject(scan, twins if plan.look_alikes else [], folder / "labels")
        for name, series, masses in subject.variants(plan):
            _write(unfinished / name, series, scan.modality, masses)
        unfinished.rename(own)
    return [Variant(scan, p.name, read_stack(p), _read_masses(p)) for p in sorted(own.iterdir())]


class Subject:
    """One scan, cut down to the face. Its masses are the same at every run."""

    def __init__(self, scan: Labelled, labelled_twins: Sequence[Labelled], labels: Path):
        series, middle = scan.series(), scan.centres("orbit").mean(0)
        series = alter.select(series, np.argsort(series.heights(middle)))  # as DICOM's are read
        self.series = alter.around(series, middle, 72 if abs(series.normal[0]) > 0.7 else 55, 80)
        if scan.modality == "MR":
            self.series = alter.in_twelve_bits(self.series)
        self.rng = np.random.default_rng(zlib.crc32(scan.name.encode()))
        every = (_label_maps(twin, labels) for twin in labelled_twins)
        maps = next((both for both in every if all(map(_has_parts, both))), None)
        self.known = [[name for name in PARTS if one.knows(name)] for one in maps or []] or [[], []]
        parts = [_parts(one) for one in maps] if maps else [{}, {}]
        self.spaces = [
            OrbitSpace(self.series, globe, orbit, scan.modality, own)
            for globe, orbit, own in zip(
                scan.label("globe"), scan.label("orbit"), parts, strict=True
            )
        ]

    def variants(self, plan: Plan) -> Iterator[tuple[str, Series, Masses]]:
        yield "as it is", self.series, []
        if plan.look_alikes:
            for name, series in look_alikes(self.series, self.spaces, self.rng):
                yield name, series, []
        for number, (series, masses) in enumerate(self._with_masses(plan), 1):
            yield f"planted {number}", series, masses

    def _with_masses(self, plan: Plan) -> Iterator[tuple[Series, Masses]]:
        has_parts = bool(self.spaces[0].parts)
        kinds = [
            kind
            for kind in VOLUMES_ML
            for _ in range(plan.of_each_scored if kind in SCORED else plan.of_each_other)
            if has_parts or kind not in NEED_PARTS
        ]
        self.rng.shuffle(kinds)
        bright = enhanced(self.series, self.spaces) if has_parts and kinds else self.series
        for sides in cycle(LAYOUTS):
            if not kinds:
                return
            contrast = self.rng.random() < ENHANCED_SHARE and not self.spaces[0].is_t2
            series, masses = bright if contrast else self.series, []
            for side in sides[: len(kinds)]:
                series, mass = self._plant(series, side, kinds.pop(), contrast)
                masses.append(mass)
            yield series, masses

    def _plant(
        self, series: Series, side: int, kind: str, contrast: bool
    ) -> tuple[Series, tuple[Truth, Image]]:
        space = self.spaces[side]
        growth = draw_growth(self.rng, kind, space, contrast)
        planted = plant(series, space, self.rng, growth)
        truth = truth_of(
            planted,
            space,
            growth,
            self.known[side],
            side=SIDES[side],
            drawn_as=kind,
            enhanced=contrast,
        )
        box = series.image().crop(planted.mask.corners())
        return planted.series, (truth, Image(planted.mask.at(box.points()) >= 0.5, box.affine))


def _label_maps(scan: Labelled, folder: Path) -> list[LabelMap]:
    paths = [folder / f"{scan.modality.lower()}-{scan.name}-{side}.npz" for side in SIDES]
    if not all(path.exists() for path in paths):
        folder.mkdir(parents=True, exist_ok=True)
        for labels, path in zip(label_scan(scan), paths, strict=True):
            save_map(labels, path)
    return [load_map(path) for path in paths]


def _has_parts(labels: LabelMap) -> bool:
    return all((labels.sketch == VALUES[name]).any() for name in PARTS)


def _parts(labels: LabelMap) -> dict[str, Image]:
    return {
        name: Image(np.uint8(1) * (labels.sketch == VALUES[name]), labels.affine) for name in PARTS
    }


def _write(folder: Path, series: Series, modality: str, masses: Masses) -> None:
    write_slices(folder, **vars(series), **(AS_MR if modality == "MR" else {}))
    (folder / "truth.json").write_text(json.dumps([asdict(truth) for truth, _ in masses]))
    for truth, mask in masses:
        np.savez_compressed(folder / truth.side, **vars(mask))


def _read_masses(folder: Path) -> Masses:
    masses = []
    for fields in json.loads((folder / "truth.json").read_text()):
        with np.load(folder / f"{fields['side']}.npz") as mask:
            masses.append((Truth(**fields), Image(mask["voxels"].astype(np.uint8), mask["affine"])))
    return masses
