"""A disk that fails on cue and forgets what was not synced. `faulty_disk.c` is the other half.

After a power cut a file holds what it held at its last sync, or nothing, and a folder the names
that it had at its last sync. An unlink counts at once, which is the worse case.
"""

import contextlib
import errno
import fcntl
import re
import shutil
import sqlite3
import tempfile
from pathlib import Path
from typing import NamedTuple

import xxhash


class Event(NamedTuple):
    kind: str
    program: str
    inode: str
    copy: str
    path: str


class Disk:
    """Puts the node's data folder on such a disk. `orbitd` is the program in the build folder."""

    def __init__(self, node, orbitd):
        self.root = node.folder.resolve() / "disk"
        self.state = node.folder / "state"
        self.journal = self.state / "journal"
        self.root.mkdir()
        self.state.mkdir()
        self.journal.touch()
        node.data = self.root / "data"
        node.settings["node"]["data_dir"] = str(node.data)
        node.environment |= {
            "LD_PRELOAD": str(orbitd.parents[1] / "tests" / "libfaulty_disk.so"),
            "DISK_ROOT": str(self.root),
            "DISK_STATE": str(self.state),
        }
        self.reset({})

    def set_free(self, size):
        (self.state / "next").write_text(str(size))
        (self.state / "next").rename(self.state / "free")

    def fail(self, kind, nth):
        (self.state / f"count-{kind}").write_text("")
        code = errno.ENOSPC if kind == "write" and nth % 2 else errno.EIO
        (self.state / f"fail-{kind}").write_text(f"{nth} {code}")

    def stop_failing(self, kind):
        """The number of calls since fail()."""
        (self.state / f"fail-{kind}").unlink()
        return (self.state / f"count-{kind}").stat().st_size

    def events(self):
        return [Event(*line.split("\t")) for line in self.journal.read_text().split("\n")[:-1]]

    def count_events(self):
        return self.journal.read_bytes().count(b"\n")

    def site(self, event):
        """The same for all the syncs that one place in the code makes."""
        path = re.sub(r"[0-9a-f-]{36}|\d+", "*", str(Path(event.path).relative_to(self.root)))
        return event.program, path

    def survivors(self, events):
        """What a power cut after these events leaves: bytes for a file, a dict for a folder."""
        durable = self._replay(events)

        def gather(key):
            if key[0] == "folder":
                return {name: gather(entry) for name, entry in durable.get(key, {}).items()}
            content = durable.get(key, b"")
            return content.read_bytes() if isinstance(content, Path) else content

        return gather(identify(self.root))

    def cut_power(self):
        """For when no process is left."""
        self.reset(self.survivors(self.events()))

    def reset(self, tree):
        """Makes `tree` the content of the disk, all of it durable."""
        for folder in self.root.iterdir():
            shutil.rmtree(folder)
        self._durable = {}
        self._write(self.root, tree)
        self._clear_journal()

    def compact(self):
        """Forgets the history, which takes much room, and keeps its outcome."""
        with self.journal.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._durable = {
                key: content.read_bytes() if isinstance(content, Path) else content
                for key, content in self._replay(self.events()).items()
            }
            self._clear_journal()

    def _clear_journal(self):
        self.journal.write_text("")
        for copy in self.state.glob("copy-*"):
            copy.unlink()

    def _write(self, path, content):
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            path.mkdir(mode=0o700, exist_ok=True)
            content = {name: self._write(path / name, entry) for name, entry in content.items()}
        self._durable[identify(path)] = content
        return identify(path)

    def _replay(self, events):
        durable = dict(self._durable)
        for event in events:
            if event.kind == "file":
                durable["file", event.inode] = self.state / event.copy
            elif event.kind == "folder":
                lines = (self.state / event.copy).read_text().splitlines()
                entries = (line.split("\t") for line in lines)
                durable["folder", event.inode] = {name: (k, inode) for k, inode, name in entries}
            else:
                path = Path(event.path)
                folder = identify(path.parent)
                names = durable.get(folder, {})
                durable[folder] = {name: names[name] for name in names.keys() - {path.name}}
                durable.pop(("file", event.inode), None)
        return durable


def identify(path):
    return "folder" if path.is_dir() else "file", str(path.stat().st_ino)


@contextlib.contextmanager
def database_in(data):
    with tempfile.TemporaryDirectory() as folder:
        for name in data.keys() & {"orbitd.db", "orbitd.db-wal", "orbitd.db-journal"}:
            Path(folder, name).write_bytes(data[name])
        with contextlib.closing(sqlite3.connect(Path(folder, "orbitd.db"))) as database:
            database.execute("PRAGMA synchronous = OFF")
            yield database


def find_loss(tree, promised, attempts):
    """What is wrong with this content of a disk, if anything.

    `promised` has the UIDs of the images that were acknowledged and the objects that were sent.
    `attempts` is the folder of results as the workers wrote it.
    """
    data = tree.get("data", {})
    if data.get("patients.key") == b"":
        return "the key is empty, and the node would not start"
    try:
        with database_in(data) as database:
            if database.execute("PRAGMA integrity_check").fetchall() != [("ok",)]:
                return "the database is damaged"
            if database.execute("PRAGMA user_version").fetchone() == (0,):
                return "the database is lost" if promised else None
            images = database.execute("SELECT sop_uid, file, digest FROM instances").fetchall()
            objects = database.execute("SELECT sop_uid FROM objects").fetchall()
            folders = database.execute("SELECT id FROM attempts WHERE has_folder").fetchall()
    except sqlite3.DatabaseError as error:
        return str(error)
    if lost := set(promised) - {row[0] for row in images + objects}:
        return f"no row has {lost}"
    for _, name, digest in images:
        if xxhash.xxh128(data.get("spool", {}).get(name, b"")).hexdigest() != digest:
            return f"the image {name} is not whole"
    for (number,) in folders:
        written = {path.name: path.read_bytes() for path in (attempts / str(number)).iterdir()}
        if data.get("attempts", {}).get(str(number), {}) != written:
            return f"the results of attempt {number} are not whole"
    return None
