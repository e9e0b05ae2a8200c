"""Batches of simulated scans of one orbit, with every label. What moves tissue is worked out on a
coarse grid, and moves the image and the labels alike."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from training.networks.inputs import Input
from training.simulate import (
    acquisition,
    fractures,
    injuries,
    painting,
    pushes,
    swellings,
    treatments,
    tumours,
)
from training.simulate.bank import Bank
from training.simulate.draw import Draw, blur, inside, mix
from training.simulate.eye_samples import face_kept
from training.simulate.eyes import Eyes
from training.simulate.injuries import Patch
from training.simulate.parts import FAT, LENS, TUBES, WALL, read_parts
from training.simulate.tissues import TISSUES

THIN_MM, THICK_MM = (1.0, 3.3), {"CT": (3.3, 5.8), "MR": (3.5, 7.0)}
UNKNOWN = -1.0


@dataclass
class Orbit:
    patch: Patch
    covered: Tensor
    points: Tensor  # where each voxel lay in the intact orbit
    parts: Tensor  # [B, Z, Y, X, part]
    known: Tensor  # [B, part]
    mass: Tensor  # its share of each voxel
    tumour: tumours.Tumour | None = None  # one that has pushed the rest aside

    def copy(self) -> "Orbit":
        return replace(
            self, patch=replace(self.patch), parts=self.parts.clone(), known=self.known.clone()
        )

    def hide(self, share: Tensor) -> None:
        """What is painted over is no part any more."""
        self.parts *= (1 - share)[..., None]


def simulate_anatomy(bank: Bank, draw: Draw, spec: Input) -> tuple[Tensor, Tensor]:
    """The network's input, and the shares of the globe, the orbit, each part and any mass: for a
    batch of orbits, and then for the same ones after a change. On CT that is mostly disease or
    treatment, and on MRI another sequence; a mass changes into another. A label that a scan lacks
    is UNKNOWN in its first voxel."""
    on_ct, seeds = bank.modality == "CT", bank.rng.integers(1 << 62, size=7).tolist()
    with_mass = draw.happens(0.5 if on_ct else 0.6)
    sick, rescanned = draw.happens(0.8), draw.happens(0.25)
    moved, broken = draw.happens(0.5 if on_ct else 0.7), draw.happens(0.55 if on_ct else 0.04)
    shift = pushes.plan_shift(draw, moved or with_mass) * (0.6 if with_mass else 1)
    eyes = Eyes(bank, draw.coarser, spec, shift * draw.uniform(0.4, 1)[..., None])
    usable = torch.stack([draw.constant(entry.source.globe_usable) for entry in eyes.entries])

    def built(changed: bool) -> Orbit:
        torch.manual_seed(seeds[5 if with_mass and changed else 0])
        if with_mass:
            return _with_mass(eyes, draw)
        return _deformed(eyes, draw, shift * changed, broken and changed)

    before = built(False)
    pair = before, built(True) if moved or broken or with_mass else before.copy()
    inputs = []
    for changed, orbit in enumerate(pair):
        torch.manual_seed(seeds[1 + (changed and not on_ct)])
        if not on_ct:
            _vary_mr(draw, orbit)
        if draw.happens(0.2 if on_ct else 0.55):
            _repaint_globe(eyes, draw, orbit, usable)
        if changed and sick and (not with_mass or draw.happens(0.3)):
            _disturb(draw, bank.modality, orbit)
        if orbit.tumour:
            torch.manual_seed(seeds[6] + changed)
            if on_ct and draw.happens(0.4 if orbit.tumour.site == "wall" else 0.04):
                orbit.patch.image = painting.flood_sinuses(draw, TISSUES["CT"], orbit.patch)
            orbit.patch.image, distance = tumours.paint(eyes, draw, orbit.tumour, orbit.patch)
            orbit.mass = inside(distance, 1.5 * spec.spacing_mm)
            orbit.hide(orbit.mass)
        torch.manual_seed(seeds[3 + (changed and (rescanned or not on_ct))])
        inputs.append(_scanned(eyes, draw, orbit))
    return torch.cat(inputs), _truth(pair, usable, spec)


def _truth(pair: tuple[Orbit, Orbit], usable: Tensor, spec: Input) -> Tensor:
    batch, shape = len(usable), pair[0].parts.shape
    truth = usable.new_empty(2 * batch, *shape[1:-1], 3 + shape[-1])
    for own, orbit in zip(truth.split(batch), pair, strict=True):
        own[..., 0] = inside(orbit.patch.globe, 2 * spec.spacing_mm)
        own[..., 1] = inside(orbit.patch.orbit, 2 * spec.spacing_mm)
        own[..., 2:-1], own[..., -1] = orbit.parts, orbit.mass
        always = torch.ones_like(usable)
        known = torch.cat([usable, always, orbit.known, always], 1)
        own[:, 0, 0, 0] = torch.where(known > 0, own[:, 0, 0, 0], UNKNOWN)
    return truth.movedim(-1, 1)


def _read(eyes: Eyes, draw: Draw, source: Tensor, bone_source: Tensor) -> Orbit:
    """In some, the contents are painted from the labels."""
    points = draw.enlarged(source)
    patch, covered = eyes.patch(points)
    parts = read_parts(eyes.parts, points)
    known = torch.stack([orbit.known for orbit in eyes.parts])
    if draw.happens(0.2 if eyes.bank.modality == "CT" else 0.45):
        sketched = known[:, FAT, None].clone()
        tissues, chosen = TISSUES[eyes.bank.modality], sketched[..., None, None]
        patch.image = painting.paint_contents(draw, tissues, patch, points, parts, chosen)
        known[:, TUBES] = sketched
    patch.orbit = eyes.orbit_at(draw.enlarged(bone_source))
    return Orbit(patch, covered, points, parts, known, torch.zeros_like(covered))


def _deformed(eyes: Eyes, draw: Draw, shift: Tensor, broken: bool) -> Orbit:
    coarse, tissues = eyes.draw, TISSUES[eyes.bank.modality]
    injured = draw.happens(0.45 if eyes.bank.modality == "CT" else 0.25)
    fracture = fractures.plan_fracture(coarse, eyes.points, broken)
    bone_source = fractures.displace_wall(coarse, fracture, eyes.points, eyes.intact.orbit)
    whole = pushes.resize_parts(eyes, pushes.move_globe(eyes, bone_source, shift), 0.15)
    source, _ = injuries.reshape_globe(coarse, whole, eyes.radius, injured)
    orbit = _read(eyes, draw, source, bone_source)
    if injured and draw.happens(0.5):
        points = draw.enlarged(whole)
        intact, _ = eyes.patch(points)
        orbit.patch.image = injuries.leave_surroundings(
            draw, tissues, intact, orbit.patch, draw.constant(1)
        )
        orbit.known[:, LENS + 1 :] = 0
    if draw.happens(0.06) or broken:
        fracture = replace(fracture, depth=draw.enlarged(fracture.depth))
        unbroken = orbit.patch.image
        orbit.patch = fractures.paint_fracture(draw, tissues, fracture, orbit.patch)
        orbit.patch.image = treatments.softened(draw, unbroken, orbit.patch.image)
        orbit.known[:, [FAT, WALL]] *= 1 - broken * (1 - fracture.stretched[:, 0, 0])
    return orbit


def _with_mass(eyes: Eyes, draw: Draw) -> Orbit:
    tumour = tumours.plan(eyes)
    return replace(_read(eyes, draw, tumour.growth.source, eyes.points), tumour=tumour)


def _vary_mr(draw: Draw, orbit: Orbit) -> None:
    t1 = orbit.patch.image
    if draw.happens(0.2):
        return
    image = acquisition.mr_contrast(draw, t1, orbit.patch.globe)
    if draw.happens(0.5):
        image = painting.enhance_on_mr(draw, image, orbit.parts, orbit.known)
    if draw.happens(0.3):
        image = painting.fill_sinuses(draw, image, t1, orbit.patch.orbit)
    orbit.patch.image = painting.shift_fat(draw, image, t1) if draw.happens(0.2) else image


def _repaint_globe(eyes: Eyes, draw: Draw, orbit: Orbit, usable: Tensor) -> None:
    patch, chosen = orbit.patch, usable[..., None, None]
    patch.image, orbit.parts[..., LENS] = painting.paint_globe(
        draw, eyes.bank.modality, patch, orbit.points, eyes.radius, chosen
    )
    orbit.known[:, LENS] = usable[:, 0]


def _disturb(draw: Draw, modality: str, orbit: Orbit) -> None:
    patch, points, tissues = orbit.patch, orbit.points, TISSUES[modality]
    on_ct = modality == "CT"
    if on_ct and draw.happens(0.3):
        patch.image = pushes.slide_over_rim(draw, patch, draw.points)
        orbit.known[:, LENS + 1 : WALL] = 0
    intact = patch.image
    if draw.happens(0.35 if on_ct else 0.7) and not orbit.tumour:
        patch.image = swellings.swell_parts(draw, tissues, patch, orbit.parts)
    if on_ct and draw.happens(0.3):
        patch.image = painting.flood_sinuses(draw, tissues, patch)
    if draw.happens(0.2 if on_ct else 0.1):
        patch.image = painting.line_wall(draw, tissues, patch, orbit.parts)
        orbit.known[:, FAT] = 0
    if draw.happens(0.28 if on_ct else 0.06):
        patch.image, filled = treatments.fill_globe(draw, tissues, patch, points)
        orbit.parts[..., LENS] *= 1 - filled
    elif draw.happens(0.2):
        patch.image = injuries.change_contents(draw, tissues, patch, points, draw.constant(1), 2.5)
        orbit.known[:, LENS] = 0
    elif draw.happens(0.2 if on_ct else 0.07):
        orbit.hide(inside(patch.globe - 1.2))
        orbit.patch = patch = injuries.remove_globe(draw, tissues, patch, points, 1)
    if draw.happens(0.22 if on_ct else 0.04):
        patch.image = treatments.buckle(draw, tissues, patch, points)
    if draw.happens(0.45 if on_ct else 0.2):
        patch.image = injuries.swell_lids(draw, tissues, patch, points, 1)
    if draw.happens(0.1):
        patch.image = injuries.strand_fat(draw, tissues, patch, 1)
    if draw.happens(0.05):
        air = injuries.air_in_orbit(draw, patch)
        patch.image = mix(patch.image, tissues.air, air)
        orbit.hide(air)
    patch.image = treatments.softened(draw, intact, patch.image)
    if on_ct and draw.happens(0.1):
        patch.image = treatments.shield(draw, patch, points)


def _scanned(eyes: Eyes, draw: Draw, orbit: Orbit) -> Tensor:
    """Thick slices are mostly axial, on MRI too. The small parts are not reported on them."""
    modality = eyes.bank.modality
    if thick := draw.happens(0.17 if modality == "CT" else 0 if orbit.tumour else 0.35):
        orbit.known[:, :FAT] = 0
    normal = acquisition.slice_normal(draw, "CT" if thick else modality)
    slices = THICK_MM[modality] if thick else THIN_MM if draw.happens(0.35) else None
    if not thick and draw.happens(0.3):  # as it was scanned
        return eyes.spec.encode(orbit.patch.image, orbit.covered, modality)
    if modality == "CT":
        image = acquisition.scan_ct(draw, orbit.patch.image, normal, slices)
    else:
        image = acquisition.scan_mr(draw, orbit.patch.image, normal, slices)
        image = image * (face_kept(draw, orbit.points) if draw.happens(0.6) else 1)
    covered = orbit.covered * acquisition.cut(draw, normal, 0.12, 2, 36)
    if orbit.tumour:  # it must be seen to run out of the scan, but no one can tell how far
        orbit.mass = orbit.mass * (20 * blur(blur(blur(covered)))).clamp(max=1)
    return eyes.spec.encode(image, covered, modality)
