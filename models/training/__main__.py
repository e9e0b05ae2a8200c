"""The command line: `PYTHONPATH=models python -m training --help`."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path

from training.data.prepare import prepare
from training.evaluate import command as evaluate
from training.evaluate.label_checks import print_checks
from training.labels.command import label_scans
from training.labels.parts import prepare_parts
from training.labels.wall_shape import TABLE, write_wall_shape
from training.networks.published import import_published
from training.train import stages
from training.train.export import export
from training.train.recipes import RECIPES
from training.train.reopen import reopen


def run_train(options: argparse.Namespace) -> None:
    prepare(options.data, options.work / "sources")
    if any(RECIPES[role].whole_orbit for role in options.roles or RECIPES):
        prepare_parts(options.data, options.work / stages.PARTS_FOLDER)
    stages.train(options)


def run_label(options: argparse.Namespace) -> None:
    label_scans(options.data, options.work / "labels")
    print_checks(options.work / "labels")


def run_wall_shape(options: argparse.Namespace) -> None:
    write_wall_shape(options.data, options.file)


def run_import(options: argparse.Namespace) -> None:
    try:
        import_published(options.file, options.folder)
    except (OSError, KeyError, RuntimeError) as error:
        raise SystemExit(f"{options.file} cannot be imported as MRes_UNET2D.h5: {error}") from None
    print("wrote", options.folder)


def run_export(options: argparse.Namespace) -> None:
    if options.shift and (options.role != "mass" or not math.isfinite(options.shift)):
        raise SystemExit("--shift takes a number, and is for the mass model only")
    export(options.role, options.checkpoint, options.folder, options.shift)


def run_reopen(options: argparse.Namespace) -> None:
    try:
        reopen(options.role, options.folder, options.checkpoint)
    except OSError as error:
        raise SystemExit(str(error)) from None


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m training", description="Makes orbitd's models.")
    commands = parser.add_subparsers(required=True)

    def add(name: str, run: Callable, text: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=text)
        command.set_defaults(run=run)
        if name in ("label", "wall-shape", "train", "evaluate"):
            command.add_argument("--data", type=Path, required=True, help="the labelled scans")
        return command

    command = add("label", run_label, "make label maps of the whole orbit, and check them")
    command.add_argument("--work", type=Path, default=Path("build/training"), help="for labels/")
    command = add("wall-shape", run_wall_shape, "derive the shape that walls are compared with")
    command.add_argument("--file", type=Path, default=TABLE, help="the C table to write")
    stages.add_options(add("train", run_train, "train models, or resume their training"))
    evaluate.add_options(add("evaluate", evaluate.evaluate, "measure models on unseen heads"))
    command = add("export", run_export, "make a model folder of any checkpoint")
    command.add_argument("role", choices=RECIPES)
    command.add_argument("checkpoint", type=Path)
    command.add_argument("folder", type=Path)
    command.add_argument("--shift", type=float, default=0, help="added to a mass model's logits")
    command = add("reopen", run_reopen, "make a checkpoint of a model, to train it further")
    command.add_argument("role", choices=[role for role in RECIPES if role != "classifier"])
    command.add_argument("folder", type=Path)
    command.add_argument("checkpoint", type=Path)
    command = add("import-published", run_import, "make a model folder of the Keras file")
    command.add_argument("file", type=Path)
    command.add_argument("folder", type=Path)
    options = parser.parse_args(arguments)
    options.run(options)


if __name__ == "__main__":
    main()
