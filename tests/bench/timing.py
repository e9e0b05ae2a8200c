"""Times one series: from the start of `orbitd run` to its exit, or in a worker that is running."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from figures import PROGRAMS

PATIENCE_SECONDS = 120


def check(result: dict[str, Any], masses: int | None) -> None:
    """A run that skipped some of its work would be quick for the wrong reason."""
    assert result["globes"]["igvd_ml"] is not None, result
    assert result["orbits"]["difference_ml"] is not None, result
    scored = [mass["score"] is not None for mass in result["masses"]["found"]]
    assert masses is None or scored == [True] * masses, result


def run_cold(scan: Path, out: Path, device: str, masses: int | None) -> tuple[float, float]:
    """Seconds, and the peak MB of the largest process, which is the worker."""
    # A small parent in between, since a child's peak would start at this process's own.
    measure = "import resource,subprocess,sys,time; start = time.monotonic();"
    measure += "subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr);"
    measure += "usage = resource.getrusage(resource.RUSAGE_CHILDREN);"
    measure += "print(time.monotonic() - start, usage.ru_maxrss)"
    command = [PROGRAMS / "orbitd", "run", scan, "--out", out, "--device", device]
    done = subprocess.run(
        [sys.executable, "-S", "-c", measure, *command], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    check(json.loads(next(out.glob("*/result.json")).read_text()), masses)
    seconds, kibibytes = map(float, done.stdout.split())
    return seconds, kibibytes * 1024 / 1e6


class Worker:
    """An `orbitd-worker`, spoken to as the node does."""

    def __init__(self, device: str, threads: int, programs: Path = PROGRAMS):
        ours, theirs = socket.socketpair()
        with ours, theirs:
            command = ["sh", "-c", 'exec "$0" 3<&0', str(programs / "orbitd-worker")]
            self.process = subprocess.Popen(command, stdin=theirs.fileno())
            ours.settimeout(PATIENCE_SECONDS)
            self.channel = ours.makefile("rwb")
        ready = self._ask(type="start", device=device, threads=threads, models={})
        assert ready["type"] == "ready", ready["message"]

    def analyse(
        self, files: list[Path], out: Path, masses: int | None = 2
    ) -> tuple[float, dict[str, Any]]:
        """The seconds until its answer, and the result."""
        seconds, answer = self.answer(files, out)
        assert len(answer["objects"]) >= 3, answer
        check(answer["result"], masses)
        return seconds, answer["result"]

    def answer(self, files: list[Path], out: Path) -> tuple[float, dict[str, Any]]:
        """As for a routed study, whatever comes of it."""
        start, job = time.monotonic(), {"files": [str(file) for file in files], "out": str(out)}
        answer = self._ask(type="job", orbits=True, masses=True, heads_only=True, **job)
        return time.monotonic() - start, answer

    def threads(self) -> list[Path]:
        return list(Path(f"/proc/{self.process.pid}/task").iterdir())

    def thread_seconds(self) -> dict[Path, float]:
        """The processor time of each."""
        fields = {t: (t / "stat").read_text().rsplit(")", 1)[1].split() for t in self.threads()}
        return {t: (int(f[11]) + int(f[12])) / os.sysconf("SC_CLK_TCK") for t, f in fields.items()}

    def peak_mb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6

    def close(self) -> None:
        self.channel.close()
        self.process.kill()
        self.process.wait()

    def _ask(self, **message: object) -> dict[str, Any]:
        text = json.dumps(message).encode()
        self.channel.write(len(text).to_bytes(4) + text)
        self.channel.flush()
        return json.loads(self.channel.read(int.from_bytes(self.channel.read(4))))
