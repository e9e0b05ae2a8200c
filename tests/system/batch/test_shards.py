"""`orbitd run --shard`: parts that share one output folder, and resume."""

import fcntl
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import batch
from batch import renewed, save
from node_support import PATIENCE_SECONDS, wait_for
from training.data.dicom_writer import FACE
from training.data.phantom import Eye, Head

pytestmark = pytest.mark.small_models

ROOT = Path(__file__).resolve().parents[3]
UIDS = [f"1.2.3.{number}" for number in range(9)]


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    return batch.scan(tmp_path_factory.mktemp("scan"))


@pytest.fixture
def archive(images, tmp_path):
    """Series that are quickly skipped, each spread over two folders."""
    for series_uid in UIDS:
        series = renewed(images[:2])
        for disk, image in enumerate(series):
            image.SeriesInstanceUID = series_uid
            save(tmp_path / "in" / str(disk) / series_uid, [image])
    return tmp_path / "in"


def start(orbitd, archive, shard, *more):
    command = [orbitd, "run", archive, "--out", archive.with_name("out"), "--shard", shard, *more]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def worked_on(process, status=0):
    printed, _ = process.communicate(timeout=PATIENCE_SECONDS)
    assert process.returncode == status
    return sorted(line.split(" -> ")[1] for line in printed.splitlines() if " -> " in line)


def listed(out):
    return [row["series_uid"] for row in batch.read_table(out)]


def test_shards_at_once_do_each_series_once_and_give_the_table_of_one_run(orbitd, archive):
    out = archive.with_name("out")
    slurm = os.environ | {"ORBITD": str(orbitd), "SLURM_ARRAY_TASK_COUNT": "2"}
    # The second task is started twice, as a scheduler may do.
    tasks = [
        subprocess.Popen(
            ["sh", ROOT / "deploy/slurm/archive.sbatch", archive, out],
            env=slurm | {"SLURM_ARRAY_TASK_ID": task},
            stdout=subprocess.PIPE,
            text=True,
        )
        for task in "011"
    ]
    first, *second = map(worked_on, tasks)
    assert first and min(second) == [] and max(second)
    assert sorted(first + max(second)) == UIDS

    assert batch.run(orbitd, archive, "--out", out.with_name("whole")).returncode == 0
    shared, whole = (
        [row | {"seconds": ""} for row in batch.read_table(folder)]
        for folder in (out, out.with_name("whole"))
    )
    assert shared == whole

    # Counted from 1, in other parts, and with more shards than series: nothing is left to do.
    shutil.copytree(out / UIDS[0], out / "copy")
    (out / "results.csv").unlink()
    printed = [batch.run(orbitd, archive, "--out", out, "--shard", f"{i}/12") for i in range(1, 13)]
    assert all(run.returncode == 0 and " -> " not in run.stdout for run in printed)
    assert sum(int(run.stdout.split(" skipped")[0].split()[-1]) for run in printed) == len(UIDS)
    assert listed(out) == UIDS


def test_a_killed_shard_resumes_and_redoes_only_what_no_longer_stands(orbitd, archive, images):
    out, head = archive.with_name("out"), images[0].SeriesInstanceUID
    save(archive / "head", images)
    with start(orbitd, archive, "0/1") as killed:
        wait_for((out / UIDS[-1] / "receipt.json").exists)
        killed.kill()
    assert set(worked_on(start(orbitd, archive, "0/1"))) <= {head}

    (out / head / "seg.dcm").unlink()
    os.utime(archive / "1" / UIDS[0] / "0000")
    shutil.rmtree(archive / "1" / UIDS[1])
    (out / UIDS[2] / "result.json").write_text("{")
    damaged = archive / "0" / UIDS[3] / "0000"
    damaged.write_bytes(damaged.read_bytes()[:-100])
    assert worked_on(start(orbitd, archive, "0/1"), 1) == sorted([head, *UIDS[:4]])
    assert (out / head / "seg.dcm").exists()
    assert worked_on(start(orbitd, archive, "0/1"), 1) == [UIDS[3]]
    assert listed(out) == sorted([head, *UIDS])


def test_a_result_stands_without_a_seg_and_until_the_program_changes(built, tmp_path):
    orbitd = built
    archive, copy = tmp_path / "in", tmp_path / "copy" / "bin" / "orbitd"
    images = batch.scan(
        archive,
        Head(left=Eye(present=False), angles_deg=(0, -10, 0)),
        extent=(*FACE[:2], (-10, 40)),
        step_mm=4,
    )
    assert worked_on(start(orbitd, archive, "0/1")) == [images[0].SeriesInstanceUID]
    (result,) = batch.read_results(tmp_path / "out")
    assert [path.name for path in result.objects] == ["sr.dcm", "summary.dcm"]

    shutil.copytree(orbitd.parent, copy.parent)
    (copy.parents[1] / "share").symlink_to(orbitd.parents[1] / "share")
    assert worked_on(start(copy, archive, "0/1")) == []
    for program in ("orbitd-worker", "orbitd"):
        with copy.with_name(program).open("ab") as changed:
            changed.write(b"\0")
        assert worked_on(start(copy, archive, "0/1")) == [images[0].SeriesInstanceUID]


@pytest.mark.parametrize("models", [{"globe": "model"}, {"others": ["model"]}])
def test_another_model_withdraws_the_shards_rows_and_no_others(orbitd, archive, tmp_path, models):
    own, others = map(worked_on, [start(orbitd, archive, f"{i}/2") for i in (0, 1)])
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "manifest.json").write_text("{}")
    (tmp_path / "config").write_text(json.dumps({"analysis": {"models": models}}))
    assert worked_on(start(orbitd, archive, "0/2", "--config", tmp_path / "config"), 1) == []
    assert own and listed(tmp_path / "out") == others


def test_the_table_is_written_in_turn(orbitd, archive):
    out = archive.with_name("out")
    out.mkdir()
    with open(out / "shards.lock", "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX, 1, 2**32)
        shard = start(orbitd, archive, "0/1")
        waiter = f":{os.fstat(lock.fileno()).st_ino} {2**32} "
        wait_for(lambda: Path("/proc/locks").read_text().count(waiter) == 2)
        assert not (out / "results.csv").exists()
    assert worked_on(shard) == listed(out) == UIDS


@pytest.mark.parametrize("shard", ["", "1", "3/2", "-1/2", "0/0", "1/2/3", "a/b", "1/2000000"])
def test_a_wrong_shard_is_named(orbitd, tmp_path, shard):
    finished = batch.run(orbitd, tmp_path, "--out", tmp_path / "out", f"--shard={shard}")
    assert finished.returncode == 2 and "--shard must be I/N" in finished.stderr


def test_an_empty_archive_is_a_failure_in_every_shard(orbitd, tmp_path):
    finished = batch.run(orbitd, tmp_path, "--out", tmp_path / "out", "--shard", "0/2")
    assert finished.returncode == 1 and "no DICOM series" in finished.stderr


def test_a_resumed_run_counts_what_is_done(orbitd, archive):
    assert worked_on(start(orbitd, archive, "0/1")) == UIDS
    printed, _ = start(orbitd, archive, "0/1").communicate(timeout=PATIENCE_SECONDS)
    assert printed.startswith(f"Series that are done already: {len(UIDS)}\n")
