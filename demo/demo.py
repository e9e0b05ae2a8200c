"""Sends a scan through a node to a stand-in PACS, all on loopback, and prints what came back.

Usage: demo.py BUILD [SCAN]. Without SCAN, the scan is a phantom with an injured left globe and a
mass in the right orbit.
"""

import json
import shutil
import socket
import subprocess
import sys
import textwrap
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydicom import dcmread
from pydicom.errors import InvalidDicomError
from pydicom.uid import UID
from pynetdicom import AE, AllStoragePresentationContexts, evt

from training.data.dicom_writer import write_series
from training.data.phantom import Eye, Head, Mass

CONFIG = """\
node:
  ae_title: ORBITD
  listen: 127.0.0.1:{node_port}
  data_dir: ./data
  quiet_seconds: 2
sources:
  - ae_title: PACS
    address: 127.0.0.1
    reply_to: [pacs]
    analyses: [globes, orbits, masses]
destinations:
  pacs: {{ae_title: PACS, host: 127.0.0.1, port: {pacs_port}}}
"""
ANALYSED = ("CT Image Storage", "MR Image Storage")  # with their Enhanced forms
NAMES = {"SEG": "segmentation", "SR": "report"}

type Context = tuple[UID, UID]


class Node:
    def __init__(self, program: Path, folder: Path, pacs_port: int) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.program = program
        self.config = folder / "orbitd.yaml"
        self.config.write_text(CONFIG.format(node_port=self.port, pacs_port=pacs_port))
        self.log = folder / "orbitd.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen([program, "serve", "--config", self.config], stderr=log)

    def ask(self, command: str) -> Any:
        arguments = [str(self.program), command, "--json", "--config", str(self.config)]
        return json.loads(subprocess.check_output(arguments))

    def pause(self) -> None:
        if self.process.poll() is not None:
            sys.exit(f"The node stopped:\n{self.log.read_text()}")
        time.sleep(0.1)

    def is_busy(self) -> bool:
        status = self.ask("status")
        (outbox,) = status["destinations"]
        if outbox["problem"]:
            sys.exit(f"The results could not be delivered: {outbox['problem']}")
        jobs = status["jobs"]
        return any((status["series_receiving"], jobs["queued"], jobs["running"], outbox["pending"]))


@contextmanager
def running_node(program: Path, folder: Path, pacs_port: int) -> Iterator[Node]:
    node = Node(program, folder, pacs_port)
    try:
        while "is listening" not in node.log.read_text():
            node.pause()
        yield node
    finally:
        node.process.terminate()
        node.process.wait()


@contextmanager
def running_pacs(folder: Path) -> Iterator[int]:
    """Yields the port of a PACS that files what it gets in `folder`."""

    def store(event: evt.Event) -> int:
        name = NAMES.get(event.dataset.Modality, "summary")
        number = len(list(folder.glob(f"{name}-*"))) + 1
        (folder / f"{name}-{number}.dcm").write_bytes(event.encoded_dataset())
        return 0

    folder.mkdir()
    pacs = AE("PACS")
    pacs.supported_contexts = AllStoragePresentationContexts
    server = pacs.start_server(
        ("127.0.0.1", 0), block=False, evt_handlers=[(evt.EVT_C_STORE, store)]
    )
    assert server is not None
    try:
        yield server.server_address[1]
    finally:
        server.shutdown()


def find_images(scan: Path) -> dict[Path, Context]:
    images = {}
    for path in filter(Path.is_file, [scan, *sorted(scan.rglob("*"))]):
        try:
            header = dcmread(path, stop_before_pixels=True)
        except InvalidDicomError:
            continue
        sop_class = UID(header.get("SOPClassUID") or "")
        if sop_class.name.endswith(ANALYSED):
            images[path] = (sop_class, header.file_meta.TransferSyntaxUID)
    return images


def send(images: dict[Path, Context], port: int) -> None:
    sender = AE("PACS")
    for sop_class, syntax in set(images.values()):
        sender.add_requested_context(sop_class, syntax)
    association = sender.associate("127.0.0.1", port, ae_title="ORBITD")
    accepted = {(c.abstract_syntax, c.transfer_syntax[0]) for c in association.accepted_contexts}
    try:
        for path, context in images.items():
            if context not in accepted:
                print(f"  The node does not take {context[1].name}: {path}")
            elif association.send_c_store(path).get("Status") != 0:
                print(f"  The node declined {path}")
    finally:
        association.release()


def quantity(value: float | None, unit: str) -> str:
    return "not given" if value is None else f"{value:.2f} {unit}".rstrip()


def print_findings(job: dict[str, Any]) -> None:
    print(f"\nJob {job['id']}, {job['modality']}, {job['images']} images: {job['state']}")
    if job["state"] != "analysed":
        print(f"  {job['reason']}")
        return
    globes = job["findings"]["globes"]
    print(f"  Right globe       {quantity(globes['right_ml'], 'mL')}")
    print(f"  Left globe        {quantity(globes['left_ml'], 'mL')}")
    print(f"  Left minus right  {quantity(globes['igvd_ml'], 'mL')}")
    print(f"  z-score           {quantity(globes['z'], '')}")
    flags = dict.fromkeys(flag["code"].replace("_", " ") for flag in job["findings"]["flags"])
    print(f"  Flags             {', '.join(flags) or 'none'}")
    orbits = job["findings"]["orbits"]
    print(f"  Right orbit       {quantity(orbits['right_ml'], 'mL')}")
    print(f"  Left orbit        {quantity(orbits['left_ml'], 'mL')}")
    for reason in filter(None, (globes["reason"], orbits["reason"])):
        print(f"  Note              {reason}")
    print_masses(job["findings"]["masses"])


def print_masses(masses: dict[str, Any]) -> None:
    for mass in masses["found"]:
        numbers = "{volume_ml:.2f} mL, {longest_mm:.0f} mm long, {mean_hu:.0f} HU, {class}"
        details = mass["reason"] or numbers.format_map(mass)
        print(f"  {mass['label']:18}{masses['term']} in the {mass['side']} orbit: {details}")
    if masses["status"] == "done" and not masses["found"]:
        print("  Masses            none found")
    for note in filter(None, (masses["reason"], *masses.get("notes", ()))):
        print(textwrap.fill(note, 100, initial_indent=f"  {'Note':18}", subsequent_indent=" " * 20))


def make_phantom(folder: Path) -> Path:
    head = Head(Eye(forward_mm=3, masses=(Mass(),)), Eye(volume_fraction=0.6, dent_mm=3))
    print("Scanning a phantom head with a mass on the right and a shrunken, dented left globe")
    write_series(folder, head, pixel_mm=0.6, step_mm=1.5)
    return folder


def main(build: Path, scan: Path | None) -> None:
    warnings.filterwarnings("ignore", module="pydicom")
    folder = build / "demo"
    if scan and scan.resolve().is_relative_to(folder.resolve()):
        sys.exit(f"Copy the scan out of {folder}, which each demo empties.")
    if scan and not scan.exists():
        sys.exit(f"{scan} does not exist.")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    images = find_images(scan or make_phantom(folder / "phantom"))
    if not images:
        sys.exit(f"{scan} holds no DICOM CT or MR images.")

    with (
        running_pacs(folder / "pacs") as pacs_port,
        running_node(build / "bin" / "orbitd", folder, pacs_port) as node,
    ):
        print(f"Sending {len(images)} images to the node on 127.0.0.1:{node.port}")
        send(images, node.port)
        while node.is_busy():
            node.pause()
        jobs = node.ask("jobs")

    for job in reversed(jobs):
        print_findings(job)
    returned = sorted((folder / "pacs").iterdir())
    print("\nThe stand-in PACS received:" if returned else "\nNothing was sent to the PACS.")
    for path in returned:
        print(f"  {path}")
    for picture in sorted((folder / "data" / "attempts").glob("*/summary.png")):
        print(f"The summary as a picture: {picture}")
    print(f"The node has stopped. Its config and log are in {folder}. For research use only.")
    if not jobs or any(job["state"] == "failed" for job in jobs):
        sys.exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]).expanduser() if len(sys.argv) > 2 else None)
