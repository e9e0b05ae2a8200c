"""Trains models from prepared sources. It needs only PyTorch and NumPy."""

import argparse
import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from training.fit import Schedule, fit
from training.recipes import RECIPES
from training.sources import load_source
from training.split import TEST_HEADS

STAGES = ("held-out", "all")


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
        "--start", type=Path, help="a folder of checkpoints to begin the first stage with"
    )
    parser.add_argument("--rate", type=float, default=4e-3, help="the first stage's learning rate")
    parser.add_argument("--seed", type=int, default=0)


def train(options: argparse.Namespace) -> list[tuple[str, str, Path]]:
    """First without the test heads, then onwards with all. Gives stage, role and checkpoint."""
    with ThreadPoolExecutor() as pool:
        sources = list(pool.map(load_source, sorted((options.work / "sources").glob("*.bz2"))))
    held_out = [s for s in sources if s.head not in TEST_HEADS and s.origin != "no-orbits"]
    done = []
    for role in options.roles or RECIPES:
        first, second = (options.work / "checkpoints" / stage / f"{role}.pt" for stage in STAGES)
        steps = options.steps or RECIPES[role].steps
        if options.stage != "all":
            schedule = Schedule(steps, options.seconds, options.rate, options.seed)
            start = first.with_stem(parent) if (parent := RECIPES[role].parent) else None
            if options.start:
                start = options.start / f"{role}.pt"
            fit(RECIPES[role], held_out, schedule, first, start)
            done.append(("held-out", role, first))
        if options.stage != "held-out":
            schedule = Schedule(
                max(steps // 2, 1), options.seconds, options.rate * 0.6, options.seed + 1
            )
            fit(RECIPES[role], sources, schedule, second, first)
            done.append(("all", role, second))
    return done


if __name__ == "__main__":
    command_line = argparse.ArgumentParser(description=__doc__)
    add_options(command_line)
    train(command_line.parse_args())
