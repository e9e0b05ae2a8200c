"""The archive of `make package`, and a fresh clone, each far from this checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pydicom
import pytest

import batch
from deployed import ROOT, wrapper
from node_support import SR, Node, wait_for

GLIBC = re.compile(r"ld-linux.*|lib(c|m|dl|rt|pthread|util|resolv)\.so\.\d")
HIDE = 'while [ "$1" != -- ]; do mount -t tmpfs none "$1" || exit; shift; done; shift; exec "$@"'


@pytest.fixture(scope="module")
def package(orbitd, tmp_path_factory):
    """Unpacked under another name, which has a space and a colon."""
    build = orbitd.parents[1]
    made = subprocess.run(
        ["sh", ROOT / "scripts/package.sh", build], stdout=subprocess.PIPE, text=True, check=True
    )
    folder = tmp_path_factory.mktemp("package") / "else where: é"
    folder.mkdir()
    subprocess.run(
        ["tar", "-xf", made.stdout.strip(), "-C", folder, "--strip-components", "1"], check=True
    )
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scan") / "in"
    images = batch.scan(folder.with_name("plain"))
    for image in images:
        image.SpecificCharacterSet, image.SeriesDescription = "GB18030", "眼眶"
        # Only the dictionary tells how to read this.
        image.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian
    batch.save(folder, images)
    return folder


def assert_analysed(out):
    (result,) = batch.read_results(out)
    right, left = result.volumes
    assert left / right == pytest.approx(0.75, abs=0.05)
    assert result.json["source"]["description"] == "眼眶"
    assert len(result.objects) == 6


def test_it_loads_only_its_own_files_and_glibc(package, scan, tmp_path):
    tracing = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(tmp_path / "trace")}
    finished = batch.run(package / "bin/orbitd", scan, "--out", tmp_path / "out", env=tracing)
    assert (finished.returncode, finished.stderr) == (0, "")
    assert_analysed(tmp_path / "out")
    traces = "".join(path.read_text() for path in tmp_path.glob("trace.*"))
    loaded = {Path(path).resolve() for path in re.findall("calling init: (.*)", traces)}
    assert package / "lib/orbitd/libtorch_cpu.so" in loaded
    assert not [p for p in loaded if package not in p.parents and not GLIBC.fullmatch(p.name)]
    assert sys.prefix not in traces


@pytest.mark.parametrize(
    ("name", "words"), [("dicom.dic", "dictionary"), ("esdb", "character-set tables")]
)
def test_it_does_not_fall_back_on_the_environments_tables(package, scan, tmp_path, name, words):
    table = package / "share/orbitd/dcmtk" / name
    aside = table.rename(table.with_name("aside"))
    finished = batch.run(package / "bin/orbitd", scan, "--out", tmp_path, env={})
    aside.rename(table)
    assert finished.returncode == 1 and words in finished.stderr


def test_it_serves_with_the_checkout_and_its_environment_hidden(
    package, orbitd, scan, pacs, tmp_path
):
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"]).returncode != 0:
        pytest.skip("this machine allows no mount namespace")
    # Children before their parents, which would hide them.
    hidden = sorted({ROOT, Path(sys.prefix), orbitd.parents[1]}, reverse=True)
    jail = [*unshare, "sh", "-c", HIDE, "sh", *hidden, "--", "env", "-i", "-C", "/"]
    assert subprocess.run([*jail, "/bin/test", "-e", sys.executable]).returncode == 1
    node = Node(wrapper(tmp_path / "orbitd", *jail, package / "bin/orbitd"), tmp_path, pacs)
    node.settings["analysis"]["threads"] = 1
    try:
        node.start(quiet_seconds=2)
        node.send([pydicom.dcmread(path) for path in sorted(scan.iterdir())])
        wait_for(lambda: "analysed" in node.states() and pacs.of_class(SR))
        assert node.command("echo", "pacs").returncode == 0
    finally:
        node.kill()


def test_it_carries_its_licences_and_no_tools(package):
    licences = package / "share/doc/orbitd/licences"
    index = dict(line.split("\t") for line in (licences / "INDEX.tsv").read_text().splitlines())
    assert all(index.values())
    names = {name.rsplit("-", 2)[0]: licences / name for name in index}
    assert {"libtorch", "dcmtk", "libopenblas", "libstdcxx", "font-ttf-dejavu-sans-mono"} <= set(
        names
    )
    without_text = {name for name, folder in names.items() if not any(folder.rglob("*"))}
    # SQLite is in the public domain.
    assert without_text <= {"libsqlite", "libfreetype6"} and "freetype" in names
    files = [path for path in package.rglob("*") if not path.is_dir()]
    assert not [path for path in files if re.search(r"python|\.(py|a|h)$", path.name)]
    # Another user can run it, and no link leads out of it.
    assert all(package in path.resolve().parents and path.stat().st_mode & 0o4 for path in files)


@pytest.mark.long
def test_a_fresh_clone_builds_and_analyses_a_scan(scan, tmp_path):
    clone = tmp_path / "clone"
    subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), clone], check=True)
    path = [entry for entry in os.get_exec_path() if not Path(entry).is_relative_to(ROOT)]
    ours = ("ORBITD_", "MAKE", "MFLAGS", "BUILD", "CUDA")
    bare = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    subprocess.run(["make"], cwd=clone, env=bare | {"PATH": os.pathsep.join(path)}, check=True)
    program = clone / "build/bin/orbitd"
    assert str(ROOT).encode() not in program.read_bytes()
    assert batch.run(program, scan, "--out", tmp_path / "out", env={}).returncode == 0
    assert_analysed(tmp_path / "out")
    shutil.rmtree(clone)
