"""One real CT with its walls broken in known ways, and with what must not be taken for that."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from training.data.images import Series
from training.data.scans import Labelled
from training.evaluate import alterations as alter
from training.evaluate import edits
from training.evaluate.sign_edits import full_sinuses

RIGHT, LEFT = 0, 1
# Of the left orbit.
OUTWARD = {
    "floor": (-0.25, 0.0, -1.0),
    "medial wall": (-1.0, 0.0, -0.1),
    "lateral wall": (0.8, 0.6, 0.0),
}
BEND_MM = 5.0  # about 1 mL


@dataclass(frozen=True)
class Case:
    name: str
    wall: str | None = None
    sides: tuple[int, ...] = ()  # those that are broken
    ml: float = 0


INTACT = Case("As it is")


def cases(scan: Labelled) -> Iterator[tuple[Case, Series]]:
    series, orbits = alter.face_of(scan, "orbit", 5, 50), scan.label("orbit")
    eyes = [edits.Eye(series, *labels) for labels in zip(scan.label("globe"), orbits, strict=True)]

    def broken(name: str, wall: str, side: int, ml: float, blood: bool) -> tuple[Case, Series]:
        edited = edits.blow_out(eyes[side], outward(wall, side), ml, blood)
        return Case(f"{wall.capitalize()}, {ml:g} mL, {name}", wall, (side,), ml), edited

    def bent(name: str, wall: str, side: int, mm: float) -> tuple[Case, Series]:
        edited, ml = alter.fractured(series, orbits[side], np.array(outward(wall, side)), mm)
        return Case(f"{wall.capitalize()}, bent {abs(mm):g} mm {name}", wall, (side,), ml), edited

    yield INTACT, series
    yield Case("Noise of 40 HU"), alter.noisy(series, 40)
    if series.thickness < 1.5:
        yield Case("Thickened to 3 mm"), alter.thickened(series, 3)
        yield Case("Thickened to 5 mm"), alter.thickened(series, 5)
    yield Case("Full sinuses on one side"), full_sinuses(eyes[RIGHT], np.array([1.0, 0, 0]))
    yield Case("Swollen lids"), edits.swollen_lids(eyes[LEFT])
    yield Case("Proptosis of 6 mm"), edits.proptosis(eyes[RIGHT], 6)
    yield broken("bare fat", "floor", LEFT, 1, False)
    yield broken("with bone and blood", "floor", RIGHT, 1, True)
    yield broken("bare fat", "medial wall", RIGHT, 1, False)
    yield broken("with bone and blood", "medial wall", LEFT, 1, True)
    yield bent("outwards", "floor", RIGHT, BEND_MM)
    yield bent("inwards", "floor", LEFT, -BEND_MM)
    yield bent("inwards", "lateral wall", RIGHT, -BEND_MM)
    case, one = broken("bare fat", "floor", LEFT, 2, False)
    yield case, one
    yield replace(case, name=f"{case.name}; other orbit cut"), cut_at(one, eyes[RIGHT].centre)
    other = edits.blow_out(eyes[RIGHT], outward("floor", RIGHT), 2, False)
    both = replace(series, pixels=one.pixels + other.pixels - series.pixels)
    yield replace(case, name=f"{case.name}; both sides", sides=(RIGHT, LEFT)), both


def outward(wall: str, side: int) -> tuple[float, float, float]:
    x, y, z = np.array(OUTWARD[wall]) / np.linalg.norm(OUTWARD[wall])
    return (x if side == LEFT else -x), y, z


def cut_at(series: Series, right_eye: NDArray) -> Series:
    """The field of view ends 12 mm to the right of that eye's centre."""
    across = series.points(len(series.pixels) // 2)[0, :, 0]
    first = int(np.argmax(across > right_eye[0] - 12))
    positions = series.positions + first * series.steps[0]
    return replace(series, pixels=series.pixels[..., first:], positions=positions)
