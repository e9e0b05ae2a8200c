import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def orbitd() -> Path:
    """The program under test."""
    program = Path(os.environ.get("ORBITD_BUILD", ROOT / "build")).resolve() / "bin" / "orbitd"
    assert program.exists(), f"{program} is missing: run make"
    return program


@pytest.fixture(scope="session")
def data() -> Path:
    """The folder of real scans, which are not part of the repository."""
    if not os.environ.get("ORBITD_DATA"):
        pytest.skip("ORBITD_DATA does not name a folder of real scans")
    return Path(os.environ["ORBITD_DATA"]).resolve()
