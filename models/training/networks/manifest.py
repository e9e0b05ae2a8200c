"""A model folder: a TorchScript file and the manifest that the node checks it against."""

import hashlib
import io
import json
import warnings
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from training.data.digests import MODELS
from training.networks.inputs import Input
from training.networks.unets import channels_last, fold

FORMAT = 1
SHIPPED = MODELS  # holds a model folder for each role

type Manifest = dict[str, Any]


def write_model(folder: Path, network: nn.Module, spec: Input, fields: Manifest) -> None:
    """`network` gives logits; the file gives probabilities. `fields` go into the manifest."""
    data = _script(nn.Sequential(channels_last(fold(network)), nn.Sigmoid()).eval())
    digest = hashlib.sha256(data).hexdigest()
    manifest = {
        "format": FORMAT,
        "version": digest[:12],
        **fields,
        "members": [{"file": "model.pt", "sha256": digest}],
        "input": asdict(spec),
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.pt").write_bytes(data)
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n")


def read_manifest(folder: Path) -> Manifest:
    try:
        return json.loads((folder / "manifest.json").read_bytes())
    except (OSError, ValueError) as error:
        raise OSError(f"{folder} is not a model folder: {error}") from None


def read_weights(folder: Path) -> dict[str, Tensor]:
    """By their names in the folded network."""
    manifest = read_manifest(folder)
    if len(manifest["members"]) > 1:
        raise OSError(f"{folder} holds several networks, and only one can be fine-tuned")
    data = (folder / manifest["members"][0]["file"]).read_bytes()
    if hashlib.sha256(data).hexdigest() != checksum(manifest):
        raise OSError(f"{folder} fails its checksum")
    with warnings.catch_warnings(action="ignore"):  # TorchScript is deprecated, but pinned
        stored = torch.jit.load(io.BytesIO(data), "cpu").state_dict()
    return {name.removeprefix("0."): values for name, values in stored.items()}


def update_manifest(folder: Path, fields: Manifest) -> None:
    text = json.dumps(read_manifest(folder) | fields, indent=2, allow_nan=False, default=asdict)
    (folder / "manifest.part").write_text(text + "\n")
    (folder / "manifest.part").replace(folder / "manifest.json")


def checksum(manifest: Manifest) -> str:
    """Of the weights, as the node computes it."""
    digests = [member["sha256"].lower() for member in manifest["members"]]
    return (
        digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()
    )


def _script(network: nn.Module) -> bytes:
    """Without the debugging records, which hold the paths of the machine that made the file."""
    full, plain = io.BytesIO(), io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # TorchScript is deprecated, but pinned
        torch.jit.save(torch.jit.script(network.requires_grad_(False)), full)
    with zipfile.ZipFile(full) as source, zipfile.ZipFile(plain, "w") as target:
        for name in source.namelist():
            if not name.endswith((".debug_pkl", "serialization_id")):
                target.writestr(zipfile.ZipInfo(name), source.read(name))
    return plain.getvalue()
