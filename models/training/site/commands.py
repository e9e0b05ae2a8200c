"""The command line of `scripts/orbitd-site`."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path

from training.networks.manifest import SHIPPED
from training.site import SiteError
from training.site.cohort import set_cohort
from training.site.evaluate import evaluate
from training.site.folders import Models
from training.site.names import IGNORE, STRUCTURES
from training.site.node import Node
from training.site.patients import HOLD_OUT
from training.site.roles import ROLES
from training.site.train import train

type Parser = argparse.ArgumentParser


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="orbitd-site", description="Fits orbitd to a site's patients: see docs/site.md."
    )
    commands = parser.add_subparsers(required=True)
    for name, run, parts, text in (
        ("train", train, (_role, _common, _masks, _training), "train or fine-tune a model"),
        ("evaluate", evaluate, (_role, _common, _masks, _split), "measure one, and record it"),
        ("cohort", set_cohort, (_common, _split, _cohort), "set the normal globe difference"),
    ):
        command = commands.add_parser(name, help=text, description=text)
        command.set_defaults(run=run)
        for add in parts:
            add(command)
    options = parser.parse_args(arguments)
    try:
        if options.models.resolve() == SHIPPED or (options.models / "manifest.json").exists():
            raise SiteError("--models must be the site's own folder, with a folder for each role")
        options.run(options, Node(options.program, Models(options.models), options.threads))
    except (SiteError, OSError) as error:
        raise SystemExit(f"orbitd-site: {error}") from None
    except KeyboardInterrupt:
        raise SystemExit("orbitd-site: stopped. Training resumes when it is run again") from None


def _role(command: Parser) -> None:
    command.add_argument("role", choices=ROLES)


def _common(command: Parser) -> None:
    add, program = command.add_argument, SHIPPED.parent / "build" / "bin" / "orbitd"
    add("data", type=Path, help="the folder of DICOM series and masks, at any depth")
    add("--models", type=Path, default=Path("site-models"), help="default: %(default)s")
    add("--program", type=Path, default=program, help="orbitd, if not the one that make built")
    add("--threads", type=_positive(int), help="default: every core")


def _masks(command: Parser) -> None:
    add = command.add_argument
    add("--diagnoses", type=Path, metavar="CSV", help="each patient's tissue diagnosis")
    add("--work", type=Path, default=Path("site-work"), help="default: %(default)s")
    add(
        "--label",
        type=_label,
        action="append",
        default=[],
        metavar="NAME=WHAT",
        help="masks of this name are a globe, orbit or mass, or to ignore; * matches anything",
    )


def _training(command: Parser) -> None:
    add, start = command.add_argument, command.add_mutually_exclusive_group().add_argument
    start("--start", type=Path, help="the model folder to fine-tune; default: the shipped one")
    start("--from-scratch", action="store_true", help="begin with random weights")
    add("--width", type=_positive(int), help="of a new classifier; the paper's is 64")
    add("--hold-out", type=_share, default=HOLD_OUT, metavar="SHARE", help="default: %(default)s")
    add("--steps", type=_positive(int))
    add("--rate", type=_positive(float), help="the learning rate")
    add("--seed", type=int, default=0)


def _split(command: Parser) -> None:
    command.add_argument(
        "--held-out",
        type=_share,
        nargs="?",
        const=HOLD_OUT,
        default=1,
        metavar="SHARE",
        help="only the patients that training with this --hold-out kept aside",
    )


def _cohort(command: Parser) -> None:
    add = command.add_argument
    add("--modality", choices=("CT", "MR"), default="CT")
    add("--thickest", type=_positive(float), default=2, metavar="MM", help="slices; default: 2")


def _label(text: str) -> tuple[str, str]:
    pattern, _, structure = text.rpartition("=")
    if not pattern or structure not in (*STRUCTURES, IGNORE):
        raise argparse.ArgumentTypeError("give NAME=globe, NAME=orbit, NAME=mass or NAME=ignore")
    return pattern, structure


def _share(text: str) -> float:
    if not 0 <= float(text) < 1:
        raise argparse.ArgumentTypeError("give a share from 0 to under 1")
    return float(text)


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < kind(text) < math.inf:
            raise argparse.ArgumentTypeError("give a number above 0")
        return kind(text)

    return number
