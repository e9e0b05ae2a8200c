"""From a model folder back to a checkpoint, so that training can go on from shipped weights."""

from pathlib import Path

import torch
from torch import Tensor

from training.networks.manifest import read_manifest, read_weights
from training.networks.unets import Block, Residual
from training.train.recipes import RECIPES

# Of a kernel after long training. The optimiser's steps do not scale with the weights, so kernels
# that were left as folded would learn at rates up to a hundred times apart.
KERNEL_RMS = 0.1


def reopen(role: str, folder: Path, checkpoint: Path) -> None:
    """The checkpoint gives what the model gives, less the shifts of its logits."""
    manifest, weights, recipe = read_manifest(folder), read_weights(folder), RECIPES[role]
    if manifest["name"] != f"orbitd-{role}":
        raise OSError(f"{folder} holds {manifest['name']}, and not orbitd-{role}")
    network = recipe.network(recipe.input).requires_grad_(False)
    for name, layer in network.named_modules():
        if isinstance(layer, Block | Residual):
            _unfold(layer, weights.pop(f"{name}.0.weight"), weights.pop(f"{name}.0.bias"))
    network.load_state_dict(network.state_dict() | weights)
    *_, last_bias = network.state_dict().values()
    shifts = manifest.get("logit_shifts", {"mass": manifest.get("logit_shift", 0)})
    for label, shift in shifts.items():
        if shift:
            last_bias[recipe.outputs.index(label)] -= shift
    seen = manifest["training"]
    heads = {head: [None, None] for head in seen["heads"]}  # their kind is known once they are used
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    state = {"network": network.state_dict(), "samples": seen["samples"], "heads": heads}
    torch.save(state | {"fixed_norms": True}, checkpoint)  # its statistics are not the data's


def _unfold(layer: Block | Residual, kernel: Tensor, bias: Tensor) -> None:
    rms = kernel.square().mean(tuple(range(1, kernel.dim())), keepdim=True).sqrt()
    gain = rms.clamp(min=1e-6) / KERNEL_RMS  # a dead channel may have none
    for name, parameter in layer.named_parameters():
        if not name.startswith("norm"):
            parameter.zero_()
    (layer.convolution if isinstance(layer, Block) else layer.wide).weight.copy_(kernel / gain)
    variance = gain.flatten() ** -2 - layer.norm.eps
    layer.norm.load_state_dict(layer.norm.state_dict() | {"running_var": variance, "bias": bias})
