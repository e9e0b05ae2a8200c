"""The list of signs and look-alikes that are put into each scan."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from numpy.typing import NDArray

from training.data.images import AIR_HU, Image, Series
from training.evaluate import alterations as alter
from training.evaluate import edits
from training.evaluate import sign_edits as put
from training.evaluate.edits import Eye
from training.evaluate.runs import SIDES, Outcome, noun_of

METAL_HU, GLASS_HU = 12000, 1200
IMPLANT = "dense_inside globe_not_found metal_inside volumes_differ"
TENTED_FORWARD_MM = 8


@dataclass(frozen=True)
class Case:
    name: str
    make: Callable[[], Series]
    flags: str = ""  # any of these is right; a look-alike has none
    size: float = 0
    side: str = ""
    age: str | None = None


@dataclass(frozen=True)
class Orbit:
    """One side of a scan, with the parts that the node outlined before any edit."""

    eye: Eye
    side: str
    nasal: NDArray
    intact: Outcome

    def part(self, structure: str) -> Image | None:
        return self.intact.segments.get(f"{self.side.title()} {noun_of(structure)}")

    @property
    def lens(self) -> put.Lens:
        return put.Lens(self.eye, self.part("lens"))


def orbits_of(eyes: list[Eye], intact: Outcome) -> list[Orbit]:
    return [
        Orbit(eye, side, put.unit(other.centre - eye.centre), intact)
        for eye, other, side in zip(eyes, eyes[::-1], SIDES, strict=True)
    ]


def in_cone(hu: float, o: Orbit, mm: float) -> Series:
    return put.with_body(o.eye, put.behind_globe(o.eye, -o.nasal), mm, hu)


def near_wall(hu: float, gap_mm: float, o: Orbit, mm: float) -> Series:
    return put.with_body(o.eye, put.by_wall(o.eye, -o.nasal - put.UP, mm / 2 + gap_mm), mm, hu)


def lens_moved(o: Orbit, mm: float) -> Series:
    lens = o.lens
    return put.with_lens_at(o.eye, lens, lens.centre - mm * lens.axis, lens.axis)


def forward(o: Orbit, mm: float) -> Series:
    return (edits.proptosis if o.intact.result["modality"] == "CT" else put.pushed)(o.eye, mm)


def forward_to(o: Orbit, mm: float) -> Series:
    return forward(o, mm - o.intact.values("globe", "protrusion")[SIDES.index(o.side)])


def tented(o: Orbit, degrees: float) -> Series:
    return put.tented(o.eye, forward(o, TENTED_FORWARD_MM), TENTED_FORWARD_MM, degrees)


@dataclass(frozen=True)
class Sign:
    name: str  # with the unit of its sizes
    flags: str
    sizes: tuple[float, ...]  # from the least to the most obvious
    make: Callable[[Orbit, float], Series]
    on_mri: bool = False
    needs: tuple[str, str] = ("globe", "volume")  # a measurement of the intact scan


def enlarged(structure: str, sizes: tuple[float, ...]) -> Sign:
    is_gland = structure == "lacrimal_gland"

    def make(o: Orbit, size: float) -> Series:
        part = o.part(structure)
        assert part is not None
        return (put.swollen_gland if is_gland else put.swollen_muscle)(o.eye, part, size)

    name = f"{noun_of(structure)} of, {'mL' if is_gland else 'mm'}"
    flag = "gland_enlarged" if is_gland else "muscle_enlarged"
    return Sign(name, flag, sizes, make, True, (structure, "volume"))


BODY, GAS, LENS, DENSE = "foreign_body_in_orbit", "gas_in_orbit", "lens_displaced", "dense_inside"
PROTRUSION, CHAMBER = ("globe", "protrusion"), ("globe", "chamber_depth")
# fmt: off
SIGNS = (
    Sign("metal in the cone, mm", BODY, (1, 2), partial(in_cone, METAL_HU)),
    Sign("metal near the wall, mm", BODY, (2, 5), partial(near_wall, METAL_HU, 1.5)),
    Sign("glass in the cone, mm", BODY, (2, 4), partial(in_cone, GLASS_HU)),
    Sign("glass on the wall, mm", BODY, (4, 6), partial(near_wall, GLASS_HU, 0)),
    Sign("gas in the cone, mm", GAS, (2, 4), partial(in_cone, AIR_HU)),
    Sign("gas under the roof, mm deep", GAS, (3, 5),
         lambda o, mm: put.emphysema(o.eye, put.UP, mm)),
    Sign("gas on the medial wall, mm deep", GAS, (3, 5),
         lambda o, mm: put.emphysema(o.eye, o.nasal + 0.5 * put.UP, mm)),
    Sign("lens on the retina", LENS, (1,),
         lambda o, _: put.lens_fallen(o.eye, o.lens, -o.eye.forward - 0.4 * o.nasal), True),
    Sign("lens swung back, degrees", LENS, (30, 60),
         lambda o, degrees: put.lens_hinged(o.eye, o.lens, o.nasal, degrees), True),
    Sign("chamber deeper by, mm", f"chamber_depths_differ {LENS}", (1, 1.5, 2), lens_moved,
         needs=CHAMBER),
    Sign("chamber shallower by, mm", f"chamber_depths_differ {LENS}", (1, 1.5),
         lambda o, mm: lens_moved(o, -mm), needs=CHAMBER),
    Sign("layer of blood, mm deep", DENSE, (4, 7), lambda o, mm: put.blood_layer(o.eye, mm)),
    Sign("tumour in the globe, mm high", DENSE, (5, 7),
         lambda o, mm: put.tumour(o.eye, -o.eye.forward - o.nasal, mm)),
    Sign("implant of 22 mm, HU", IMPLANT, (-20, 30, 130), lambda o, hu: edits.implanted(o.eye, hu)),
    Sign("globe forward by, mm", "protrusion_differs", (4, 6), forward, True, PROTRUSION),
    Sign("protrusion of, mm", "protrusion_severe", (27,), forward_to, True, PROTRUSION),
    Sign("globe tented to, degrees", "globe_tented", (120, 105, 95), tented, needs=PROTRUSION),
    enlarged("medial_rectus", (7, 8, 10)),
    enlarged("inferior_rectus", (7, 8, 10)),
    enlarged("lateral_rectus", (8, 10)),
    enlarged("superior_group", (8,)),
    enlarged("lacrimal_gland", (1.5, 2.5)),
)
# fmt: on


def signs(orbits: list[Orbit], turn: int) -> Iterator[Case]:
    """The sides take turns."""
    for sign in SIGNS:
        for size in sign.sizes:
            orbit = orbits[(turn := turn + 1) % 2]
            intact = orbit.intact
            if (sign.on_mri or intact.result["modality"] == "CT") and (
                intact.values(*sign.needs) > 0
            ).all():
                yield Case(sign.name, partial(sign.make, orbit, size), sign.flags, size, orbit.side)


def look_alikes(orbits: list[Orbit], turn: int) -> Iterator[Case]:
    """On CT. What is done to one side only is the harder case."""
    o, other = orbits[turn % 2], orbits[1 - turn % 2]
    eye, series = o.eye, o.eye.series
    yield Case("25 HU of noise", lambda: alter.noisy(series, 25))
    yield Case("bone kernel", lambda: alter.sharpened(series))
    for mm in (3, 5):
        if 2 * series.thickness <= mm + 0.1:
            yield Case("thicker slices", partial(alter.thickened, series, mm), size=mm)
    yield Case(
        "enhanced",
        lambda: put.enhanced(put.after(other.eye, put.enhanced(eye, o.nasal)), other.nasal),
    )
    yield Case("a child's size", lambda: put.scaled(series, 0.85), age="004Y")
    yield Case("artificial lens", lambda: put.artificial_lens(eye, o.lens))
    yield Case("sponge buckle", lambda: edits.buckled(other.eye))
    yield Case("silicone buckle", lambda: put.band(eye, 300))
    yield Case("calcium", lambda: put.calcified(other.eye, other.nasal))
    yield Case("air under the lids", lambda: put.air_under_lids(eye, o.nasal))
    yield Case("full sinuses", lambda: put.full_sinuses(other.eye, other.nasal))
    yield Case("sideways gaze", lambda: put.gazing(put.after(other.eye, put.gazing(eye, 30)), 30))
