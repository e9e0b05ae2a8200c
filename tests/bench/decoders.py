"""The least that decoding some slices could take on two cores, by the worker's own libraries but
none of its code: DCMTK's tools for JPEG and JPEG-LS, and OpenJPEG's for JPEG 2000."""

import re
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pydicom
from pydicom.encaps import encapsulate, get_frame

DCMTK = {"JPEG-LS": "dcmdjpls", "JPEG lossless": "dcmdjpeg"}


def decoding(
    plain: list[Path], coded: list[Path], folder: Path, syntax: str
) -> Callable[[], float]:
    """A function that gives the seconds for `coded`, whose pixels must come out as in `plain`.
    Two processes run at once, and each takes every other slice."""
    halves = {folder / str(first): (plain[first::2], coded[first::2]) for first in range(2)}
    for half, files in halves.items():
        _lay_out(half, *files)
    decode = partial(_dcmtk, DCMTK[syntax]) if syntax in DCMTK else _openjpeg

    def seconds() -> float:
        with ThreadPoolExecutor(2) as pool:
            return sum(pool.map(decode, halves)) / 2

    return seconds


def _lay_out(folder: Path, plain: list[Path], coded: list[Path]) -> None:
    """The same codestreams bare, and as one multi-frame file; and the pixels as another."""
    pixels = b"".join(pydicom.dcmread(file).PixelData for file in plain)
    streams = [get_frame(pydicom.dcmread(file).PixelData, 0) for file in coded]
    (folder / "bare").mkdir(parents=True)
    for number, stream in enumerate(streams):
        (folder / "bare" / f"{number:03d}.j2k").write_bytes(stream)
    for name, like, data in ("plain", plain[0], pixels), ("coded", coded[0], encapsulate(streams)):
        image = pydicom.dcmread(like)
        image.PixelData, image.NumberOfFrames = data, len(streams)
        image.save_as(folder / name)


def _dcmtk(tool: str, folder: Path) -> float:
    """Less the tool's time for the plain frames, which is its start, reading and writing."""
    times = []
    for name in ("plain", "coded"):
        start = time.monotonic()
        subprocess.run([tool, name, f"{name}.out"], cwd=folder, check=True)
        times.append(time.monotonic() - start)
    _check(pydicom.dcmread(folder / "coded.out").PixelData, folder, "*.out")
    return times[1] - times[0]


def _openjpeg(folder: Path) -> float:
    """By the tool's own clock, which gives the mean of a slice without the writing."""
    command = "opj_decompress", "-ImgDir", "bare", "-OutFor", "rawl"
    printed = subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL, text=True)
    files = sorted(folder.glob("bare/*.rawl"))
    _check(b"".join(map(Path.read_bytes, files)), folder, "bare/*.rawl")
    return len(files) * int(re.findall(r"decode time: (\d+) ms", printed)[0]) / 1000


def _check(pixels: bytes, folder: Path, outputs: str) -> None:
    assert pixels == pydicom.dcmread(folder / "plain").PixelData
    for file in list(folder.glob(outputs)):
        file.unlink()
