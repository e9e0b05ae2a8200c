"""Checks the includes under src/ and include/ of a tree: a module uses only the interfaces of the
modules below it, and neither files nor a module's folders include each other in a circle."""

import graphlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

LAYERS = (
    *("app", "cli", "batch", "node", "store", "select", "pipeline", "report", "analysis"),
    *("config", "catalog", "series", "model", "volume", "dicom", "infer", "proc", "base"),
)
INTERFACES = Path("include/orbitd")
Include = tuple[Path, Path]


def is_interface(file: Path) -> bool:
    return file.is_relative_to(INTERFACES)


def module(file: Path) -> str:
    return file.parts[2 if is_interface(file) else 1]


def read_includes(root: Path, files: list[Path]) -> Iterator[Include]:
    """Searches as the compiler does. A header that is not ours is left out."""
    for file in files:
        for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', (root / file).read_text(), re.M):
            folders = file.parent, Path("include"), Path("src", module(file))
            places = (Path(os.path.normpath(folder / name)) for folder in folders)
            if header := next((place for place in places if place in files), None):
                yield file, header


def check_order(files: list[Path], includes: list[Include]) -> Iterator[str]:
    for name in sorted({module(file) for file in files} - set(LAYERS)):
        yield f"the module {name} has no place in the order of layers"
    for file, header in includes:
        user, used = module(file), module(header)
        if not is_interface(header) and (user != used or is_interface(file)):
            yield f"{file} includes {header}, which is private"
        elif {user, used} <= set(LAYERS) and LAYERS.index(used) < LAYERS.index(user):
            yield f"{file} includes {header}, but {used} is above {user}"


def unit(file: Path) -> str:
    """The same for x.c and the x.h beside it. An interface serves many files, and is apart."""
    return str(file.with_suffix(""))


def folder(file: Path) -> str:
    """A file at the top of its module stands for itself, so it may lie above or below a folder."""
    in_folder = not is_interface(file) and len(file.parts) > 3
    return f"{Path(*file.parts[:3])}/" if in_folder else unit(file)


def check_circles(includes: list[Include], group: Callable[[Path], str]) -> Iterator[str]:
    users: dict[str, list[str]] = {}
    for file, header in includes:
        if group(file) != group(header):
            users.setdefault(group(header), []).append(group(file))
    while True:
        try:
            graphlib.TopologicalSorter(users).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1]
            yield f"a circle of includes: {' -> '.join(circle)}"
            users[circle[1]] = [user for user in users[circle[1]] if user != circle[0]]


def check(root: Path) -> list[str]:
    found = (path for top in ("src", INTERFACES) for path in (root / top).rglob("*"))
    files = sorted(p.relative_to(root) for p in found if p.suffix in (".c", ".h", ".cpp", ".hpp"))
    includes = list(read_includes(root, files))
    circles = [*check_circles(includes, unit), *check_circles(includes, folder)]
    return [*check_order(files, includes), *dict.fromkeys(circles)]


if __name__ == "__main__":
    sys.exit("\n".join(check(Path(sys.argv[1]))) or None)
