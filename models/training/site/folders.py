"""A site's model folders, and what their manifests record."""

import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from training.networks.manifest import SHIPPED, Manifest, checksum, read_manifest, update_manifest
from training.site import SiteError
from training.site.patients import patient_mark
from training.site.roles import ROLES
from training.site.series import Scan


@dataclass(frozen=True)
class Models:
    """A folder with a model folder for each role in which the site replaces the shipped one."""

    root: Path

    def folder(self, role: str) -> Path:
        return self.own().get(role, SHIPPED / (ROLES[role].shipped or role))

    def own(self) -> dict[str, Path]:
        return {role: self.root / role for role in ROLES if (self.root / role).exists()}

    def checksum(self, role: str) -> str:
        return checksum(read_manifest(self.folder(role)))

    def record(self, role: str, fields: Manifest) -> None:
        """Adds to the manifest of the site's model, which begins as a copy of the shipped one."""
        if not (self.root / role).exists():
            manifest = read_manifest(shutil.copytree(self.folder(role), self.root / role))
            if ROLES[role].shipped:  # the record must not speak for its other labels
                own = ROLES[role].structure
                outputs = [
                    name if name == own else f"unused {name}" for name in manifest["outputs"]
                ]
                fields = fields | {"name": f"{manifest['name']}-{role}", "outputs": outputs}
        update_manifest(self.root / role, fields)

    def refuse_seen(self, role: str, scans: Collection[Scan]) -> None:
        """Refuses patients that this model, or one that it builds on, has ever learned from."""
        for name in (role, *ROLES[role].upstream):
            training = read_manifest(self.folder(name)).get("site_training")
            seen = training and {
                scan.patient_id
                for scan in scans
                if scan.mark in training["series_marks"]
                or patient_mark(scan.patient, training["salt"]) in training["patient_marks"]
            }
            if seen:
                raise SiteError(
                    f"the {name} model was trained on these patients, so it cannot be measured on "
                    f"them: {', '.join(sorted(seen))}. Take them out of the folder, or give "
                    "--held-out for those that training kept aside"
                )
