"""A site's config switches flags off, and each result says so."""

import pytest

import batch
import dicom_checks
from training.data.phantom import Eye, Head

HEADS = {"gas": Head(left=Eye(content="gas")), "eyeless": Head(left=Eye(present=False))}


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    root = tmp_path_factory.mktemp("flags")
    for name, head in HEADS.items():
        batch.scan(root / "in" / name, head)
    return root / "in"


def run(orbitd, scans, off):
    config, out = scans.with_name("config.yaml"), scans.with_name("out")
    config.write_text(f"analysis: {{flags_off: [{', '.join(off)}]}}")
    batch.run(orbitd, scans, "--out", out, "--config", config, "--shard", "0/1", check=True)
    return {result.source.name: result for result in batch.read_results(out)}


def test_a_flag_that_is_off_is_listed_as_not_looked_for(orbitd, scans):
    before = run(orbitd, scans, [])
    raised = {flag["code"] for result in before.values() for flag in result.json["flags"]}
    assert {"gas_inside", "globe_not_found"} <= raised
    off = raised | {"mass_found"}

    after = run(orbitd, scans, off)  # the shard's earlier results must not stand
    gas = after["gas"].json
    assert (gas["flagged"], gas["globes"]["flagged"], gas["flags"]) == (False, False, [])
    assert gas["summary"].startswith("No flag raised") and gas["masses"]["status"] != "done"
    assert after["gas"].volumes == before["gas"].volumes
    assert {e["code"] for e in gas["not_looked_for"] if e["reason"] == "switched off"} == off
    assert not off & {entry["code"] for entry in gas["looked_for"]}
    for report in ("sr.dcm", "text.dcm"):
        lines = dicom_checks.read_texts(after["gas"].folder / report, "Not looked for")
        assert any(
            line.startswith("Switched off:") and "gas in the globe" in line for line in lines
        )

    eyeless = after["eyeless"].json
    assert eyeless["flagged"] is None and eyeless["summary"].startswith("Globes not compared")


def test_a_misspelt_flag_stops_the_run(orbitd, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("analysis: {flags_off: [mas_found]}")
    finished = batch.run(orbitd, tmp_path, "--out", tmp_path / "out", "--config", config)
    assert finished.returncode == 1 and "did you mean 'mass_found'?" in finished.stderr
