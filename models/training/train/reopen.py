"""From a model folder back to a checkpoint, so that training can go on from shipped weights."""

from pathlib import Path

import torch

from training.networks.manifest import read_manifest, read_weights
from training.networks.unets import Block
from training.train.recipes import RECIPES

ROLE = "anatomy"  # it alone trains with fixed statistics, which are all that a model file implies
# Of a kernel after long training. The optimiser's steps do not scale with the weights, so kernels
# that were left as folded would learn at rates up to a hundred times apart.
KERNEL_RMS = 0.1


def reopen(folder: Path, checkpoint: Path) -> None:
    """The checkpoint gives what the model gives, less the shifts of its logits."""
    manifest, weights, recipe = read_manifest(folder), read_weights(folder), RECIPES[ROLE]
    if manifest["name"] != f"orbitd-{ROLE}":
        raise OSError(f"{folder} holds {manifest['name']}, and not orbitd-{ROLE}")
    network = recipe.network(recipe.input)
    state = network.state_dict()
    for name, block in network.named_modules():
        if isinstance(block, Block):
            kernel = weights.pop(f"{name}.0.weight")
            gain = kernel.square().mean((1, 2, 3, 4), keepdim=True).sqrt() / KERNEL_RMS
            state[f"{name}.convolution.weight"] = kernel / gain
            state[f"{name}.norm.running_var"] = gain.flatten() ** -2 - block.norm.eps
            state[f"{name}.norm.bias"] = weights.pop(f"{name}.0.bias")
    network.load_state_dict(state | weights)
    *_, last_bias = network.state_dict().values()
    for label, shift in manifest.get("logit_shifts", {}).items():
        last_bias[recipe.outputs.index(label)] -= shift
    seen = manifest["training"]
    heads = {head: [None, None] for head in seen["heads"]}  # their kind is known once they are used
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    torch.save(
        {"network": network.state_dict(), "samples": seen["samples"], "heads": heads}, checkpoint
    )
