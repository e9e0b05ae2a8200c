"""A site's model folders, and what their manifests record."""

import hashlib
import json
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from training.site import SiteError
from training.site.patients import patient_mark
from training.site.roles import ROLES
from training.site.series import Scan

SHIPPED = Path(__file__).resolve().parents[2]

type Manifest = dict[str, Any]


@dataclass(frozen=True)
class Models:
    """A folder with a model folder for each role in which the site replaces the shipped one."""

    root: Path

    def folder(self, role: str) -> Path:
        return self.root / role if (self.root / role).exists() else SHIPPED / role

    def checksum(self, role: str) -> str:
        return checksum(read_manifest(self.folder(role)))

    def record(self, role: str, fields: Manifest) -> None:
        """Adds to the manifest of the site's model, which begins as a copy of the shipped one."""
        if not (self.root / role).exists():
            shutil.copytree(SHIPPED / role, self.root / role)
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


def read_manifest(folder: Path) -> Manifest:
    try:
        return json.loads((folder / "manifest.json").read_bytes())
    except (OSError, ValueError) as error:
        raise SiteError(f"{folder} is not a model folder: {error}") from None


def update_manifest(folder: Path, fields: Manifest) -> None:
    text = json.dumps(read_manifest(folder) | fields, indent=2, allow_nan=False)
    (folder / "manifest.part").write_text(text + "\n")
    (folder / "manifest.part").replace(folder / "manifest.json")


def checksum(manifest: Manifest) -> str:
    """Of the weights, as the node computes it."""
    digests = [member["sha256"].lower() for member in manifest["members"]]
    return (
        digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()
    )
