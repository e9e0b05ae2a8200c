"""Times the commands, the pages and the scheduling of a node that has a million old jobs, in turn
with one that has none. The worker is the tests' stand-in, so that only the node is measured."""

import contextlib
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

from figures import PROGRAMS, Row, ratios, report, use_two_cores

from node_support import (
    Node,
    Pacs,
    fetch,
    free_port,
    make_series,
    wait_for,
    with_stand_in,
)

JOBS = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
MOST_RATIO, MOST_SEARCH_MS = 2, 50
SEARCHES = {
    "an old accession number": "10000011",
    "part of an ID": "7919",
    "a study's UID": "1.2.826.0.1.3680043.8.498.1000000000000000011.1",
    "what all studies have": "a1",
    "what none has": "A1000000Z",
    "a letter that none has": "z",
}
RUNS, ROUNDS, STUDIES = 15, 5, 12
Measure = Callable[[Node], float]


def fill(node: Node) -> None:
    with contextlib.closing(sqlite3.connect(node.data / "orbitd.db")) as database:
        database.executescript(f"""
            PRAGMA journal_mode = OFF; PRAGMA cache_size = -200000; BEGIN;
            CREATE TEMP TABLE numbers (n INTEGER PRIMARY KEY);
            WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up LIMIT {JOBS})
                INSERT INTO numbers SELECT n FROM up;
            {Path(__file__).with_suffix(".sql").read_text()}
            COMMIT; PRAGMA journal_mode = WAL""")


def start(node: Node) -> float:
    node.stop()
    began = time.monotonic()
    node.start()
    return 1000 * (time.monotonic() - began)


def command(*arguments: str) -> Measure:
    def measure(node: Node) -> float:
        line = [node.program, *arguments, "--config", node.config]
        began = time.monotonic()
        subprocess.run(line, check=True, stdout=subprocess.DEVNULL)
        return 1000 * (time.monotonic() - began)

    return measure


def page(path: str) -> Measure:
    def measure(node: Node) -> float:
        began = time.monotonic()
        assert fetch(node, path)[0] == 200
        return 1000 * (time.monotonic() - began)

    return measure


def health_during_search(node: Node) -> float:
    with ThreadPoolExecutor() as pool:
        search = pool.submit(page("/?q=10000011"), node)
        time.sleep(0.02)
        milliseconds = page("/healthz")(node)
        search.result()
    return milliseconds


def processor_ms(node: Node) -> float:
    threads = Path(f"/proc/{node.process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e6


def schedule(node: Node, pacs: Pacs) -> tuple[float, float]:
    """Milliseconds a study, from arrival to delivery: of the clock, and of the daemon's threads."""
    images = [make_series(1)[0] for _ in range(STUDIES)]
    pacs.received.clear()
    began, spent = time.monotonic(), processor_ms(node)
    node.send(images)
    wait_for(lambda: len(pacs.received) == 3 * STUDIES)
    return 1000 * (time.monotonic() - began) / STUDIES, (processor_ms(node) - spent) / STUDIES


def rows(name: str, pairs: list[tuple[float, ...]], most: float | None) -> list[Row]:
    empty, full = ([*values] for values in zip(*pairs, strict=True))
    return [Row(f"{name}, ms", full), Row("  over empty", ratios(full, empty), most=most)]


def compare(
    name: str, measure: Measure, nodes: list[Node], most: float | None = None, runs: int = RUNS
) -> list[Row]:
    return rows(name, [tuple(map(measure, nodes)) for _ in range(runs)], most)


def compare_scheduling(name: str, nodes: list[Node], pacs: Pacs, most: float | None) -> list[Row]:
    rounds = [[schedule(node, pacs) for node in nodes] for _ in range(ROUNDS)]
    clock = [(empty[0], full[0]) for empty, full in rounds]
    processor = [(empty[1], full[1]) for empty, full in rounds]
    return rows(name, clock, most) + rows("  the daemon's processor time", processor, most)


def compare_listings(nodes: list[Node]) -> list[Row]:
    day = str((datetime.now(UTC) - timedelta(days=79)).date())
    filters = [
        ("--state", "failed"),
        ("--accession", "a10000011"),
        ("--since", day, "--until", day),
    ]
    assert sum(nodes[1].ask("status")["jobs"].values()) == JOBS
    assert [len(nodes[1].ask("jobs", *f)) for f in [(), *filters]] == [50, 10, 1, 50]
    found = compare("status", command("status"), nodes, MOST_RATIO)
    for options in [(), *filters]:
        name = " ".join(["jobs", *options[::2]])
        found += compare(name, command("jobs", *options), nodes, MOST_RATIO)
    return found


def time_searches(node: Node) -> list[Row]:
    assert [s["accession"] for s in node.ask("why", "a10000011")["studies"]] == ["A10000011"]
    measures = {"page, flagged only": page("/?flagged=1&q=a10")}
    for name, text in SEARCHES.items():
        measures |= {f"why, {name}": command("why", text), f"page, {name}": page(f"/?q={text}")}
    return [
        Row(f"{name}, ms", [measure(node) for _ in range(RUNS)], most=MOST_SEARCH_MS)
        for name, measure in measures.items()
    ]


def compare_all(nodes: list[Node], pacs: Pacs) -> list[Row]:
    found = compare("start", start, nodes, runs=2) + compare_listings(nodes)
    found += compare_scheduling("scheduling a study", nodes, pacs, MOST_RATIO)
    found += compare("show", command("show", "20"), nodes)
    found += compare("/metrics", page("/metrics"), nodes)
    found += compare("status page", page("/"), nodes)
    found += time_searches(nodes[1])
    found += compare("/healthz during a search", health_during_search, nodes, runs=2)
    for node in nodes:
        node.settings["retention"] = {"images_days": 0.5, "records_days": 0.5}
        start(node)
    found += compare_scheduling("scheduling while all old jobs expire", nodes, pacs, None)[:2]
    assert "deleting the records" in nodes[1].log
    return found


def main() -> None:
    use_two_cores()
    pacs = Pacs()
    pacs.start()
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        stack.callback(pacs.stop)
        program = with_stand_in(PROGRAMS / "orbitd", Path(scratch, "bin"))
        nodes = [Node(program, Path(scratch, name), pacs) for name in ("empty", "full")]
        for node in nodes:
            node.folder.mkdir()
            stack.callback(node.kill)
            node.start(quiet_seconds=0.1, http=f"127.0.0.1:{free_port()}")
            node.stop()
        fill(nodes[1])
        gigabytes = (nodes[1].data / "orbitd.db").stat().st_size / 1e9
        found = compare_all(nodes, pacs)
    report(f"With {JOBS:,} old jobs, in {gigabytes:.1f} GB", found)


if __name__ == "__main__":
    main()
