"""The recipe that a site's training follows: from nothing, or from a model folder's weights."""

import copy
from dataclasses import replace
from pathlib import Path

from training.networks.inputs import Input, Window
from training.networks.manifest import read_manifest, read_weights
from training.networks.resnet import MassScorer, ResNet34
from training.networks.unets import fold
from training.site import SiteError
from training.site.samples import sample_diagnoses, sample_masses
from training.train.recipes import RECIPES, Recipe

SAMPLERS = {"mass": sample_masses, "classifier": sample_diagnoses}


def from_scratch(role: str, width: int | None) -> Recipe:
    recipe = replace(RECIPES[role], simulate=SAMPLERS.get(role, RECIPES[role].simulate))
    if width:
        return replace(recipe, network=lambda spec: MassScorer(ResNet34(spec.channels, width)))
    return recipe


def from_folder(role: str, folder: Path) -> Recipe:
    """A model file has its normalisation folded into its convolutions. It is trained in that form:
    it begins as exactly the model that it was, and a few patients cannot upset its statistics."""
    manifest, weights = read_manifest(folder), read_weights(folder)
    width = len(next(iter(weights.values()), [])) if role == "classifier" else None
    recipe, spec = from_scratch(role, width), _input(manifest["input"])
    network = fold(recipe.network(spec))
    shapes = [{name: w.shape for name, w in d.items()} for d in (weights, network.state_dict())]
    given = replace(recipe, input=spec, outputs=tuple(manifest["outputs"]))
    if shapes[0] != shapes[1] or _purpose(given) != _purpose(recipe):
        raise SiteError(f"{folder} holds {manifest['name']}, which is not orbitd's {role} network")
    network.load_state_dict(weights)
    return replace(given, network=lambda _: copy.deepcopy(network).train().requires_grad_())


def _purpose(recipe: Recipe) -> tuple[object, ...]:
    return recipe.outputs, recipe.modalities, recipe.input.frame


def _input(fields: dict) -> Input:
    spec = Input(**fields)
    windows = tuple(Window(**window) for window in fields["windows"])
    return replace(spec, size=(*spec.size,), centre_mm=(*spec.centre_mm,), windows=windows)
