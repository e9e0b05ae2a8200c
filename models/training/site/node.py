"""Puts a site's series through the real `orbitd run`."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from training.evaluate.runs import SIDES, Outcome, Program
from training.networks.manifest import read_manifest
from training.site.folders import Models
from training.site.series import Scan
from training.site.solids import Solid, solid_of

SERIES_PER_RUN = 50


@dataclass
class Answer(Outcome):
    scan: Scan

    def sides(self, structure: str) -> list[Solid]:
        """The right and the left globe or orbit, each empty if it was not measured."""
        return [self._solid(f"{side.title()} {structure}") for side in SIDES]

    def masses(self) -> list[tuple[dict[str, Any], Solid]]:
        found = self.result["masses"]["found"]
        return [(mass, self._solid(mass["label"])) for mass in found]

    def all_masses(self) -> Solid:
        return solid_of(image for name, image in self.segments.items() if name.startswith("Mass"))

    def instances(self) -> set[str]:
        """The images that were analysed, where a series holds more than one stack."""
        named = {e.value for e in self.report.iterall() if e.keyword == "ReferencedSOPInstanceUID"}
        return named & self.scan.files.keys()

    def reason(self, section: str) -> str:
        """Why the "globes", "orbits" or "masses" are incomplete, or nothing."""
        part = self.result[section]
        sides = (part.get(f"{side}_reason") for side in SIDES)
        return self.result["reason"] or part["reason"] or " ".join(filter(None, sides))

    def _solid(self, label: str) -> Solid:
        return solid_of(image for name, image in self.segments.items() if name == label)


@dataclass(frozen=True)
class Node:
    program: Path
    models: Models
    threads: int | None

    def analyse(self, scans: list[Scan]) -> Iterator[Answer]:
        """In the order of the scans."""
        # One model has the record of orbits, so it must outline them on MRI too.
        folders = self.models.own() | {"orbit": self.models.folder("orbit")}
        program = Program(self.program, folders, self.threads)
        for done, batch in enumerate(itertools.batched(scans, SERIES_PER_RUN)):
            if len(scans) > 1:
                first = done * SERIES_PER_RUN + 1
                span = f"{first} to {first + len(batch) - 1} of {len(scans)}"
                print(f"orbitd is analysing series {span}", flush=True)
            yield from (Answer(**vars(outcome)) for outcome in program.run(batch))

    def verdicts_on_records(self, roles: list[str], scan: Scan) -> list[str]:
        """What results now say that the models were evaluated on. The rules are the node's, so
        only it can tell whether a record counts."""
        (answer,) = self.analyse([scan])
        said = {
            (m["name"], m["sha256"]): m["evaluated_on"] for m in answer.result.get("models", [])
        }
        lines = []
        for role in roles:
            manifest = read_manifest(self.models.folder(role))
            if text := said.get((manifest["name"], self.models.checksum(role))):
                verdict = (
                    text.removeprefix(manifest["evaluated_on"]).strip()
                    or "orbitd accepts its records."
                )
                lines.append(f"The {role} model: {verdict}")
        return lines
