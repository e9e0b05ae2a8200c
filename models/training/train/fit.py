"""The training loop."""

import io
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from training.data.digests import code_digest, digest
from training.data.sources import Source, sources_digest
from training.networks.unets import Slicewise, channels_last
from training.simulate.bank import Bank
from training.simulate.draw import Draw
from training.train.optimiser import Optimiser
from training.train.provenance import commit
from training.train.recipes import Recipe

WARM_UP_STEPS = 30
DECAY_SHARE = 0.7  # of a stage, over which the rate falls to zero
CHECKPOINT_SECONDS = 60
# Small batches normalise unlike the fixed statistics of inference, which shifts volumes by a few
# per cent. So late in a stage the statistics are fixed, and the weights adapt to them.
FIX_NORMS_FROM = 0.55
FIX_NORMS_AFTER_STEPS = 100
NORM_MOMENTUM = 0.03

type State = dict[str, Any]


@dataclass(frozen=True)
class Schedule:
    """Training ends after `steps`, or after `seconds` if that comes first."""

    steps: int
    seconds: float
    rate: float
    seed: int
    command: str | None = field(default=None, repr=False)  # for the record, and in no digest

    def rate_at(self, state: State) -> float:
        warm = min((state["step"] + 1) / WARM_UP_STEPS, 1)
        return self.rate * warm * min((1 - state["progress"]) / DECAY_SHARE, 1)


def fit(
    recipe: Recipe,
    sources: list[Source],
    schedule: Schedule,
    checkpoint: Path,
    start: Path | None,
    pause_at: float = math.inf,
    guard: Callable[[Path], None] | None = None,
) -> bool:
    """Resumes from `checkpoint` if that is of the same training, or else begins with the weights
    of `start`. Gives False if the monotonic clock reached `pause_at` before the end. `guard` is
    given the checkpoint's path before that is written to, and may raise."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    bfloat16 = (
        torch.cuda.is_bf16_supported(including_emulation=False)
        if device == "cuda"
        else torch.cpu._is_avx512_bf16_supported()
    )
    torch.backends.cudnn.benchmark = True
    torch.manual_seed(schedule.seed)
    network = channels_last(recipe.network(recipe.input).to(device))
    learner = network.network if isinstance(network, Slicewise) else network
    optimiser = Optimiser(network)
    data = digest(*sorted(source.made_from for source in sources))
    made = {"commit": commit(), "seed": schedule.seed, "command": schedule.command, "data": data}
    sources = recipe.choose(sources)
    origin = {
        "data": sources_digest(sources),
        "code": training_code(recipe),
        "settings": digest(schedule, recipe.input, [p.shape for p in network.parameters()]),
        "starting weights": digest(start),
    }
    state = _restore(network, optimiser, origin, checkpoint, start)
    state.setdefault("provenance", made)
    state["heads"] |= {source.head: [source.modality, source.origin] for source in sources}
    print(f"{checkpoint.stem}: from step {state['step']}, on {device}", flush=True)
    if state["progress"] >= 1:
        return True
    if guard:
        guard(checkpoint)

    batches = _batches(recipe, sources, device, schedule.seed + state["step"])
    saved, losses = time.monotonic(), []
    began = saved - state["seconds"]
    while True:
        # The statistics of a pair are those of one orbit, so they are fixed as soon as may be.
        late = recipe.whole_orbit or state["progress"] >= FIX_NORMS_FROM
        late = late and state["step"] >= (
            0 if recipe.whole_orbit and start else FIX_NORMS_AFTER_STEPS
        )
        _set_norms(network, fixed=late or state.get("fixed_norms", False))
        inputs, truth = next(batches)
        with torch.autocast(device, torch.bfloat16, enabled=bfloat16):
            logits = learner(inputs)
        loss = recipe.loss(logits.float(), truth)
        network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step(schedule.rate_at(state))

        losses.append(loss.detach())
        state["step"] += 1
        state["samples"] += len(inputs)
        state["seconds"] = time.monotonic() - began
        state["progress"] = max(state["step"] / schedule.steps, state["seconds"] / schedule.seconds)
        finished, paused = state["progress"] >= 1, time.monotonic() >= pause_at
        if time.monotonic() - saved > CHECKPOINT_SECONDS or finished or paused:
            left = state["seconds"] * max(1 / state["progress"] - 1, 0) / 60
            report = f"{state['progress']:.0%}, step {state['step']}, {left:.0f} min left"
            print(f"{checkpoint.stem}: {report}, loss {torch.stack(losses).mean():.4f}", flush=True)
            state["network"] = network.state_dict()
            state["optimiser"] = None if finished else optimiser.state_dict()
            _save(state, checkpoint)
            saved, losses = time.monotonic(), []
        if finished or paused:
            return finished


def training_code(recipe: Recipe) -> str:
    return code_digest(__name__, recipe.simulate.__module__)


def checkpoint_size(recipe: Recipe) -> int:
    """In bytes, while training is under way. The end drops the optimiser's third of it."""
    network, file = recipe.network(recipe.input), io.BytesIO()
    optimiser = Optimiser(network)
    for parameter in network.parameters():
        parameter.grad = torch.zeros_like(parameter)
    optimiser.step(0)
    torch.save([network.state_dict(), optimiser.state_dict()], file)
    return file.tell() + (1 << 16)


def is_finished(checkpoint: Path, sources: list[Source]) -> bool:
    """Whether it holds the end of a training on exactly these sources."""
    state = load_checkpoint(checkpoint) if checkpoint.exists() else {}
    return state.get("origin", {}).get("data") == sources_digest(sources) and state["progress"] >= 1


def _set_norms(network: nn.Module, fixed: bool) -> None:
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d | nn.BatchNorm3d):
            layer.momentum = NORM_MOMENTUM
            layer.train(not fixed)


def _batches(
    recipe: Recipe, sources: list[Source], device: str, seed: int
) -> Iterator[tuple[Tensor, Tensor]]:
    torch.manual_seed(seed)
    batching = recipe.batching[device]
    banks = [Bank(sources, modality, device, seed) for modality in recipe.modalities]
    draw = Draw(batching.volumes, recipe.input.size, recipe.input.spacing_mm, device)

    def simulate() -> list[list[tuple[Tensor, Tensor]]]:
        parts = [recipe.simulate(bank, draw, recipe.input) for bank in banks * batching.rounds]
        halves = [
            [t.unflatten(0, (1 + recipe.whole_orbit, -1)).split(1, 1) for t in part]
            for part in parts
        ]
        samples = [sample for part in halves for sample in zip(*part, strict=True)]
        orders = [torch.randperm(len(samples)) for _ in range(batching.showings)]
        chosen = [some for order in orders for some in order.split(batching.batch)]
        return [[samples[index] for index in some.tolist()] for some in chosen]

    with ThreadPoolExecutor(1) as thread:
        batches = simulate()
        while True:
            coming = thread.submit(simulate).result if batching.ahead else simulate
            for batch in batches:
                inputs, truth = (_joined(part) for part in zip(*batch, strict=True))
                yield inputs, truth
            batches = coming()


def _joined(samples: tuple[Tensor, ...]) -> Tensor:
    return (samples[0] if len(samples) == 1 else torch.cat(samples, 1)).flatten(0, 1)


def _restore(
    network: nn.Module, optimiser: Optimiser, origin: State, checkpoint: Path, start: Path | None
) -> State:
    state: State = {"step": 0, "progress": 0.0, "seconds": 0.0, "samples": 0, "heads": {}}
    state["origin"] = origin
    if start:
        earlier = load_checkpoint(start)
        state |= {key: earlier[key] for key in ("network", "samples", "heads")}
        state["fixed_norms"] = earlier.get("fixed_norms", False)
    if checkpoint.exists():
        saved = load_checkpoint(checkpoint)
        if changed := [key for key in origin if saved.get("origin", {}).get(key) != origin[key]]:
            kept = checkpoint.parent / "outdated" / checkpoint.name
            kept.parent.mkdir(exist_ok=True)
            checkpoint.replace(kept)
            print(f"{checkpoint.stem}: begins anew, for a change of {' and '.join(changed)}.")
            print(f"{checkpoint.stem}: the earlier checkpoint is now {kept}")
        else:
            state = saved
            if state["optimiser"]:
                optimiser.load_state_dict(state["optimiser"])
    if "network" in state:
        own = network.state_dict()
        fitting = {k: v for k, v in state["network"].items() if v.shape == own[k].shape}
        network.load_state_dict(own | fitting)
    return state


def load_checkpoint(path: Path) -> State:
    return torch.load(path, map_location="cpu")


def _save(state: State, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save(state, path.with_suffix(".part"))
    path.with_suffix(".part").rename(path)
