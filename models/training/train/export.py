"""From a training checkpoint to a model folder that says what the model has seen."""

from collections import Counter
from pathlib import Path

from training.data.split import TEST_HEADS
from training.networks.manifest import Manifest, write_model
from training.train.fit import State, load_checkpoint, training_code
from training.train.provenance import UNKNOWN, commit
from training.train.recipes import RECIPES, Recipe


def export(role: str, checkpoint: Path, folder: Path, shift: float = 0) -> None:
    """`shift` is added to a mass segmenter's logits."""
    state = load_checkpoint(checkpoint)
    recipe = RECIPES[role]
    *_, last_bias = state["network"].values()
    for label, own in (recipe.shifts | ({"mass": shift} if shift else {})).items():
        last_bias[recipe.outputs.index(label)] += own
    heads = state["heads"]
    count = Counter((modality, origin) for modality, origin in heads.values())
    real = [f"{n} {m} heads" for m in ("CT", "MR") if (n := count[m, "model-labelled"])]
    of_masses = role in ("mass", "classifier")
    simulated = "simulated masses" if of_masses else "simulated injuries"
    tested = f"Model-labelled scans and {simulated} of heads that were kept out of training" + (
        " until the last stage, which was not tested apart" if TEST_HEADS & set(heads) else ""
    )
    fields = {
        "name": f"orbitd-{role}",
        "bfloat16": role != "classifier",
        "trained_on": f"Model-labelled public scans of {' and '.join(real)}, phantoms and "
        f"{simulated}. No {'real tumours or ' * of_masses}clinical labels.",
        "evaluated_on": f"{tested}. No clinical evaluation.",
        "training": {"samples": state["samples"], "heads": sorted(heads)},
    }
    fields |= {"logit_shift": shift} if shift else {}
    fields |= {"logit_shifts": recipe.shifts} if recipe.shifts else {}
    write_checkpoint(folder, recipe, state, fields | recipe.manifest)


def write_checkpoint(folder: Path, recipe: Recipe, state: State, fields: Manifest) -> None:
    network = recipe.network(recipe.input)
    network.load_state_dict(state["network"])
    made = UNKNOWN | state.get("provenance", {})
    # A closed server has no checkout, but the code that ran there may be the same as here.
    if not made["commit"] and state.get("origin", {}).get("code") == training_code(recipe):
        made["commit"] = commit()
    own: Manifest = {
        "description": recipe.description,
        "outputs": recipe.outputs,
        "provenance": made,
    }
    write_model(folder, network, recipe.input, fields | own)
