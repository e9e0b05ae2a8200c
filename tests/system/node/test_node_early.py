"""The analysis starts when the sender hangs up, and counts only once the series is quiet."""

import json
import signal
import time
from pathlib import Path

import pytest

from node_support import (
    BY_HAND,
    SR,
    Node,
    Pacs,
    fetch,
    free_port,
    make_series,
    notes,
    wait_for,
)

NEVER = 3600
AMPLE = 3  # seconds of quiet, in which a test can send again even on a busy machine


def orders(node: Node) -> list[dict]:
    """What the worker has been asked to do."""
    log = node.folder / "jobs.jsonl"
    return [json.loads(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []


def sizes(node: Node) -> list[int]:
    return [len(order["files"]) for order in orders(node)]


def folders(node: Node) -> list[Path]:
    return sorted((node.data / "attempts").iterdir())


def await_objects(node: Node, count: int) -> Path:
    """The folder of the worker's order number `count`, once it is written."""
    wait_for(lambda: len(orders(node)) >= count)
    folder = Path(orders(node)[count - 1]["out"])
    wait_for((folder / "summary.dcm").exists)
    return folder


def assert_nothing_shows(node: Node, pacs: Pacs) -> None:
    assert not any(node.ask("status")["jobs"].values())
    assert node.sql("SELECT id FROM attempts UNION SELECT id FROM results") == []
    assert pacs.received == []
    assert_no_alarm(node)


def assert_no_alarm(node: Node) -> None:
    assert "warning" not in node.log.lower() and "error" not in node.log.lower()


def attempts(node: Node) -> list[list[str]]:
    return [[a["outcome"] for a in node.ask("show", job["id"])["attempts"]] for job in node.jobs()]


def test_the_result_is_made_at_once_and_sent_after_the_quiet_period(node: Node, pacs: Pacs) -> None:
    node.start(quiet_seconds=AMPLE)
    arrivals = []
    pacs.answer = lambda dataset: arrivals.append(time.monotonic()) or 0
    images = make_series()
    association = node.associate()
    for image in images:
        last_sent = time.monotonic()
        association.send_c_store(image)
    assert orders(node) == []
    association.release()
    node.settle()
    assert arrivals[0] - last_sent >= AMPLE - 0.01
    assert sizes(node) == [3] and "after an early start" in node.log
    assert attempts(node) == [["analysed"]] and len(pacs.received) == 3
    assert node.ask("show", 1)["attempts"][0]["folder"] == orders(node)[0]["out"]


def test_one_that_outlasts_the_quiet_period_becomes_the_job(node: Node, pacs: Pacs) -> None:
    node.settings["analysis"]["workers"] = 2
    node.start(quiet_seconds=1)
    workers = node.children("worker")
    (node.folder / "pause").touch()
    node.send(make_series())
    wait_for(lambda: node.states() == ["running"])
    (node.folder / "pause").unlink()
    node.settle()
    assert sizes(node) == [3] and "after an early start" in node.log
    assert attempts(node) == [["analysed"]] and len(pacs.received) == 3
    assert node.children("worker") == workers


def test_one_that_is_overtaken_leaves_no_trace(node: Node, pacs: Pacs) -> None:
    node.start(quiet_seconds=NEVER)
    images = make_series(5)
    node.send(images[:3])
    await_objects(node, 1)
    node.send(images[3:])
    second = await_objects(node, 2)
    wait_for(lambda: folders(node) == [second])
    assert sizes(node) == [3, 5]
    assert_nothing_shows(node, pacs)


def test_one_that_is_overtaken_gives_up_its_worker(node: Node, pacs: Pacs) -> None:
    node.start(quiet_seconds=AMPLE, http=f"127.0.0.1:{free_port()}")
    images = make_series(4)
    images[2].ImageComments = "hang"
    node.send(images[:3])
    wait_for(lambda: folders(node))
    node.send(images[3:])
    while not pacs.received:
        assert fetch(node, "/healthz")[0] == 200
        time.sleep(0.02)
    node.settle()
    assert [notes(result)["images"] for result in pacs.received] == [4] * 3
    assert attempts(node) == [["analysed"]] and len(folders(node)) == 1
    assert_no_alarm(node)


def test_a_complete_series_takes_the_worker_from_one(node: Node, pacs: Pacs) -> None:
    node.start(quiet_seconds=AMPLE)
    complete, unsure = make_series(), make_series(2, fate="hang")
    # An association that stays open keeps its own series from an early start.
    holding = node.associate()
    for image in complete:
        holding.send_c_store(image)
    node.send(unsure)
    wait_for(lambda: sizes(node) == [2])
    # The same image again keeps the other from going quiet, and changes nothing in it.
    while len(pacs.received) < 3:
        holding.send_c_store(unsure[0])
        time.sleep(0.1)
    assert sizes(node) == [2, 3] and attempts(node) == [["analysed"]]
    assert_no_alarm(node)
    holding.release()
    node.kill()


def test_an_association_for_each_image_starts_only_a_few(node: Node, pacs: Pacs) -> None:
    node.start(quiet_seconds=NEVER)
    for image in make_series(30):
        node.send([image])
        time.sleep(0.05)
    wait_for(lambda: sizes(node)[-1] == 30)
    assert len(sizes(node)) <= 5
    assert_nothing_shows(node, pacs)


def test_none_starts_while_another_association_may_bring_more(node: Node) -> None:
    node.start(quiet_seconds=NEVER)
    images = make_series(4)
    holding = node.associate()
    holding.send_c_store(images[0])
    node.send(images[1:3])
    node.send(make_series(1))
    await_objects(node, 1)
    holding.send_c_store(images[3])
    holding.release()
    await_objects(node, 2)
    assert sizes(node) == [1, 4]


def test_a_better_series_that_comes_later_answers(node: Node, pacs: Pacs) -> None:
    node.start(quiet_seconds=AMPLE)
    thick = make_series(2, SliceThickness=5)
    thin = make_series(3, like=thick)
    for series in (thick, thin, make_series(4, like=thick, SliceThickness=3)):
        node.send(series)
    node.settle()
    assert [notes(result)["series"] for result in pacs.received] == [thin[0].SeriesInstanceUID] * 3
    assert sizes(node) == [2, 3] and attempts(node) == [["analysed"]]
    wait_for(lambda: len(folders(node)) == 1)


def test_a_part_that_cannot_be_analysed_sends_no_notice(node: Node, pacs: Pacs) -> None:
    node.start(quiet_seconds=AMPLE)
    images = make_series(4, BodyPartExamined="HEAD")
    images[1].ImageComments = "skip"
    node.send(images[:2], **BY_HAND)
    wait_for(lambda: sizes(node) == [2])
    node.process_study(images[2:], **BY_HAND)
    assert node.states() == ["analysed"]
    assert [notes(result)["notice"] for result in pacs.received] == [None] * 3


@pytest.mark.parametrize("fate", ["crash", "fault"])
def test_one_that_fails_costs_no_attempt_and_is_not_repeated(node: Node, fate: str) -> None:
    node.start(quiet_seconds=AMPLE)
    node.process_study(make_series(fate=fate))
    assert [outcomes[:3] for outcomes in attempts(node)] == [["failed"] * 3]
    analyses = [order for order in orders(node) if "notice" not in order]
    assert len(analyses) == 4
    wait_for(lambda: not Path(analyses[0]["out"]).exists())


def test_one_that_fails_is_not_repeated_for_each_later_series(node: Node) -> None:
    node.start(quiet_seconds=NEVER)
    first = make_series(fate="crash")
    node.send(first)
    wait_for(lambda: node.log.count("a worker is ready") == 2)
    node.send(make_series(like=first, SliceThickness=5))
    node.send(make_series(4))
    wait_for(lambda: 4 in sizes(node))
    assert sizes(node) == [3, 4]


def test_one_names_the_result_that_it_replaces(node: Node, pacs: Pacs) -> None:
    node.start(quiet_seconds=1)
    images = make_series(4)
    node.process_study(images[:3])
    node.process_study(images[3:])
    first, second = pacs.of_class(SR)
    assert notes(second)["replaces"] == first.SOPInstanceUID
    assert sizes(node) == [3, 4] and node.log.count("after an early start") == 2


def test_one_with_fewer_analyses_than_are_now_wanted_is_not_used(node: Node, pacs: Pacs) -> None:
    node.settings["sources"][0]["analyses"] = ["globes", "orbits"]
    node.start(quiet_seconds=AMPLE)
    images = make_series()
    node.send(images)
    wait_for(lambda: orders(node))
    node.settings["sources"][0]["analyses"] = ["globes", "orbits", "masses"]
    node.reload()
    node.process_study(images[:1])
    assert [order["masses"] for order in orders(node)] == [False, True]
    assert [notes(result)["analyses"] for result in pacs.received] == [["orbits", "masses"]] * 3
    wait_for(lambda: len(folders(node)) == 1)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("ended", [False, True])
def test_a_stop_loses_only_the_head_start(node: Node, pacs: Pacs, how: int, ended: bool) -> None:
    node.start(quiet_seconds=NEVER)
    if not ended:
        (node.folder / "pause").touch()
    node.send(make_series())
    (early,) = [await_objects(node, 1)] if ended else wait_for(lambda: folders(node))
    node.stop(how)
    assert_nothing_shows(node, pacs)
    (node.folder / "pause").unlink(missing_ok=True)
    node.start(quiet_seconds=0.1)
    node.settle()
    assert attempts(node) == [["analysed"]] and len(pacs.received) == 3
    assert not early.exists()


def test_it_can_be_turned_off(node: Node, pacs: Pacs) -> None:
    node.settings["analysis"]["early"] = False
    node.start()
    node.process_study(make_series())
    assert len(pacs.received) == 3 and "early" not in node.log.replace(str(node.folder), "")
