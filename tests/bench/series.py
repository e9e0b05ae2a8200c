"""One series on two cores, cold and warm, in turn with the published globe network."""

import os
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import floor
import torch
from figures import Row, ratios, report, use_two_cores
from head import phantom_slices, write_scan
from peer import Peer
from timing import Worker, run_cold

RUNS = 5


def main() -> None:
    use_two_cores()
    hu = phantom_slices()
    # The worker uses bfloat16 on the same condition.
    kinds = [torch.float32] + [torch.bfloat16] * torch.cpu._is_avx512_bf16_supported()
    peers = {str(kind).removeprefix("torch."): Peer(hu, "cpu", kind) for kind in kinds}
    theirs, stages, cold, warm = defaultdict(list), defaultdict(list), [], []
    with tempfile.TemporaryDirectory() as folder, closing(Worker("cpu", 0)) as worker:
        scratch = Path(folder)
        files = write_scan(scratch / "scan", hu)
        worker.analyse(files, scratch / "first")
        os.sync()
        for run in range(RUNS):
            for name, peer in peers.items():
                theirs[name].append(peer.seconds())
            cold.append(run_cold(scratch / "scan", scratch / f"cold{run}", "cpu", 2)[0])
            seconds, result = worker.analyse(files, scratch / f"warm{run}")
            warm.append(seconds)
            for stage, value in result["seconds"].items():
                stages[stage].append(value)
        peak_mb, reading = worker.peak_mb(), floor.reading_seconds(files)
    operations, peak = floor.operations(), floor.peak_per_second(kinds[-1])

    targets = (30, 60) if torch.bfloat16 in kinds else (14, 32)
    rows = [Row(f"published network, {name}, s", values) for name, values in theirs.items()]
    for title, ours, least in (
        ("cold orbitd run", cold, targets[0]),
        ("warm worker", warm, targets[1]),
    ):
        rows.append(Row(f"{title}, s", ours))
        for name, values in theirs.items():
            target = least if name == "float32" else None
            rows.append(Row(f"  times faster than {name}", ratios(values, ours), least=target))
    rows += [Row(f"  {stage}, s", values) for stage, values in stages.items()]
    rows += [
        Row("  peak resident, MB", [peak_mb], most=1000),
        Row("floor, s", [reading + operations / peak]),
        Row("  reading the files, s", [reading]),
        Row("  networks, GFLOP", [operations / 1e9]),
        Row("  peak, GFLOP/s", [peak / 1e9]),
    ]
    report("160 slices of 512 x 512", rows)


if __name__ == "__main__":
    main()
