"""Turns a site's cases into sources for training. What it did not draw, the node outlines."""

import hashlib
import itertools
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from training.data import LeftOut
from training.data.digests import code_digest, digest
from training.data.images import Image, affine_of, apply_affine
from training.data.phantom import EYE_Y, Head
from training.data.prepare import ORBITS_BOX, head_frame, make_source
from training.data.sources import Source, keep_only, load_source, save_source
from training.evaluate.runs import SIDES
from training.site.cases import Case
from training.site.checks import check_guesses, check_not_own
from training.site.node import Answer, Node
from training.site.roles import ROLES
from training.site.solids import SPECK_ML, Solid, by_side, solid_of

OUTLINERS = "locator", "globe", "globe-mr", "orbit"
MOST_AT_ONCE = 4  # each holds a whole series in memory


def prepare(
    cases: list[Case], role: str, spacing_mm: float, node: Node, folder: Path
) -> list[tuple[Case, Source]]:
    """A source that an earlier run left in the folder serves while all that it came from is the
    same. The role's own model does not count: it gives no label, and changes with each training."""
    outliners = [node.models.checksum(name) for name in OUTLINERS if name != role]
    worker = node.program.resolve().with_name("orbitd-worker")
    makers = digest(code_digest(__name__), spacing_mm, outliners, worker.exists() and worker)
    made_from = {case.scan.uid: digest(*_facts(case)) for case in cases}
    paths = keep_only(folder, (digest(makers, facts) for facts in made_from.values()))
    wanting = [(case, path) for case, path in zip(cases, paths, strict=True) if not path.exists()]

    def make(n: int, answer: Answer) -> None:
        case, path = wanting[n]
        source = _source(case, answer, role, spacing_mm)
        save_source(replace(source, made_from=made_from[case.scan.uid]), path)

    at_once = min(node.threads or len(os.sched_getaffinity(0)), MOST_AT_ONCE)
    answers = enumerate(node.analyse([case.scan for case, _ in wanting]))
    with ThreadPoolExecutor(at_once) as pool:
        # A few at a time, so that answers do not pile up and an error ends the work soon.
        for some in itertools.batched(answers, at_once):
            for n, made in [(n, pool.submit(make, n, answer)) for n, answer in some]:
                print(f"preparing series {n + 1} of {len(wanting)}", flush=True)
                try:
                    made.result()
                except LeftOut as reason:
                    print(f"left out: {wanting[n][0].scan}: {reason}")
        kept = [(case, path) for case, path in zip(cases, paths, strict=True) if path.exists()]
        sources = pool.map(load_source, [path for _, path in kept])
        return [(case, source) for (case, _), source in zip(kept, sources, strict=True)]


def _facts(case: Case) -> Iterator[object]:
    """The files count whole, since a header can change the geometry or the densities."""
    yield case.kind
    yield from (case.scan.files[uid] for uid in sorted(case.scan.files))
    for drawn in case.drawn:
        yield from (drawn.structure, drawn.guessed, *vars(drawn.mask.image).values())


def _source(case: Case, answer: Answer, role: str, spacing_mm: float) -> Source:
    check_guesses(case, answer)
    learned, outlines, labels, sides = ROLES[role].structure, [], [], [0, 1]
    for structure in ("globe", "orbit"):
        drawn, whole = _outlines(case, answer, structure, role)
        outlines.append([solid.image() for solid in whole])
        if structure == learned:
            sides = [side for side in sides if drawn[side].ml]
        labels.append([outlines[-1][s] for s in (sides if structure == learned else (0, 1))])
    if len(sides) < (2 if role == "locator" else 1):
        raise LeftOut(f"too few {learned}s are drawn")
    mass = case.solid("mass")
    if learned == "mass":
        labels.append([mass.image()] if mass.ml else [])
    if role == "mass":
        check_not_own(mass, answer.all_masses())
    image = case.scan.read(answer.instances()).image()
    head = hashlib.sha256(case.scan.patient.encode()).hexdigest()
    source, to_head = make_source(
        head, head, case.scan.modality, "clinical", (image, image), outlines, labels, spacing_mm
    )
    if learned == "mass" and mass.ml:
        with_mass = _sides_with(mass, to_head)
        sides = with_mass if role == "classifier" else sides
    diagnosis = case.kind if role == "classifier" else None
    return replace(source, sides=np.array(sides), diagnosis=diagnosis or "")


def _outlines(
    case: Case, answer: Answer, structure: str, role: str
) -> tuple[list[Solid], list[Solid]]:
    """Both sides as they were drawn, and again with the node's outline where none was."""
    own = answer.sides(structure)
    drawn, whole = by_side(case.solid(structure), own), []
    for side, name in enumerate(SIDES):
        if structure == ROLES[role].structure:
            check_not_own(drawn[side], own[side])
        if drawn[side].ml or own[side].ml:
            whole.append(drawn[side] if drawn[side].ml else own[side])
        elif "pose" in answer.result and role != "locator":
            whole.append(_typical(structure, side, answer.result["pose"]))
        else:
            reason = answer.reason(f"{structure}s")
            raise LeftOut(f"the {name} {structure} is neither drawn nor measured. {reason}")
    return drawn, whole


def _typical(structure: str, side: int, pose: dict[str, list[float]]) -> Solid:
    """The phantom's globe or orbit at the patient's eye, for one that is cut or absent. It places
    the view and the simulated changes, and is never a label."""
    head, eyes = Head(), np.array([pose["right_eye_mm"], pose["left_eye_mm"]])
    origin = affine_of(np.eye(3), (-26, -18, -24))
    offsets = Image(np.zeros((49, 64, 53)), origin).points()
    distance = head.globe_distance if structure == "globe" else head.orbit_distance
    eye = np.array([(side - 0.5) * head.eye_distance_mm, EYE_Y, 0])
    frame = head_frame(eyes, eyes + pose["back"])
    frame[:3, 3] = eyes[side]
    return solid_of([Image((distance(eye + offsets, side) < 0).astype(np.float32), frame @ origin)])


def _sides_with(mass: Solid, to_head: NDArray) -> list[int]:
    points = apply_affine(to_head, mass.points())
    low, high = np.transpose(ORBITS_BOX)
    within = ((points > low) & (points < high)).all(1)
    halves = (Solid(mass.cells[within & ((points[:, 0] > 0) == side)]) for side in (0, 1))
    sides = [side for side, half in enumerate(halves) if half.ml >= min(SPECK_ML, mass.ml / 2)]
    if not sides:
        raise LeftOut("its mass lies outside the orbits")
    return sides
