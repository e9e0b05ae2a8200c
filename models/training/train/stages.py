"""Trains models from prepared sources. It needs only PyTorch and NumPy."""

import argparse
import math
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from training.data.sources import Source, load_source, with_parts
from training.data.split import TEST_HEADS
from training.train.export import export
from training.train.fit import Schedule, fit, is_finished
from training.train.provenance import command_line
from training.train.recipes import RECIPES

STAGES = ("held-out", "all")
PARTS_FOLDER = "sources/parts"


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("roles", nargs="*", choices=RECIPES, help="default: all of them")
    parser.add_argument(
        "--work", type=Path, default=Path("build/training"), help="for sources and checkpoints"
    )
    parser.add_argument("--stage", choices=STAGES, help="default: one after the other")
    parser.add_argument(
        "--steps", type=int, help="of the first stage, if not the recipe's; the second takes half"
    )
    parser.add_argument(
        "--seconds",
        type=float,
        default=math.inf,
        help="limit for a stage; the result then depends on the machine's speed",
    )
    parser.add_argument(
        "--minutes", type=float, default=math.inf, help="then pause; the same command resumes"
    )
    parser.add_argument(
        "--start", type=Path, help="a folder of checkpoints for the first stage that is run"
    )
    parser.add_argument("--rate", type=float, default=4e-3, help="the first stage's learning rate")
    parser.add_argument("--seed", type=int, default=0)


def train(options: argparse.Namespace, guard: Callable[[Path], None] | None = None) -> None:
    """First without the test heads, then onwards with all. Each stage ends in a model folder.
    `guard` is as for `fit`."""
    pause_at = time.monotonic() + 60 * options.minutes
    with ThreadPoolExecutor() as pool:
        sources = list(pool.map(load_source, (options.work / "sources").glob("*.bz2")))
    if not sources:
        raise SystemExit(f"{options.work} holds no sources, which are made from ORBITD_DATA")
    sources.sort(key=lambda source: (source.name, source.modality))

    def sources_of(stage: str, role: str) -> list[Source]:
        used = (
            with_parts(sources, options.work / PARTS_FOLDER)
            if RECIPES[role].whole_orbit
            else sources
        )
        if not used:
            raise SystemExit(f"{options.work} holds no parts, which are made from ORBITD_DATA")
        held_out = [s for s in used if s.head not in TEST_HEADS and s.origin != "no-orbits"]
        return used if stage == "all" else held_out

    def checkpoint(stage: str, role: str) -> Path:
        return options.work / "checkpoints" / stage / f"{role}.pt"

    def first_stage(role: str) -> Path:
        used = RECIPES[role].choose(sources_of("held-out", role))
        if not is_finished(checkpoint("held-out", role), used):
            raise SystemExit(f"first train the held-out stage of {role}, on the data as it is now")
        return checkpoint("held-out", role)

    for role in [role for role in RECIPES if role in (options.roles or RECIPES)]:
        recipe = RECIPES[role]
        steps = options.steps or recipe.steps
        for stage in [options.stage] if options.stage else STAGES:
            folder = options.work / "models" / stage / role
            given = {"stage": stage, "steps": steps, "data": Path()}
            given |= {name: vars(options)[name] for name in ("seconds", "rate", "seed", "start")}
            command = command_line(f"python -m training train {role}", given)
            used, start = sources_of(stage, role), options.start and options.start / f"{role}.pt"
            schedule = Schedule(steps, options.seconds, options.rate, options.seed, command)
            if stage == "all":
                start = start if start and options.stage else first_stage(role)
                later = max(steps // 2, 1), options.seconds, options.rate * 0.6, options.seed + 1
                schedule = Schedule(*later, command)
            elif recipe.parent and not start:
                start = first_stage(recipe.parent)
            shutil.rmtree(folder, ignore_errors=True)  # it must not outlive its checkpoint
            if not fit(recipe, used, schedule, checkpoint(stage, role), start, pause_at, guard):
                print("paused: the same command resumes")
                return
            export(role, checkpoint(stage, role), folder)
            print("wrote", folder)
