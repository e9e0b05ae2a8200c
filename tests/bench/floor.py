"""The least that a series could take: reading its files, plus the networks' arithmetic at the best
rate that this machine reaches."""

import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from figures import ROOT
from head import EYE, HEAD, PIXEL_MM, PIXELS, SLICES
from torch.utils.flop_counter import FlopCounterMode

from training.data.phantom import EYE_Y
from training.simulate.draw import Draw
from training.train.recipes import RECIPES


def reading_seconds(files: list[Path]) -> float:
    return _least_seconds(lambda half: sum(len(file.read_bytes()) for file in files[half::2]))


def operations() -> float:
    """Multiplications and additions, counted as the shipped networks run on the phantom."""
    scan = np.array([PIXELS * PIXEL_MM, PIXELS * PIXEL_MM, SLICES])
    located = scan.prod() / RECIPES["locator"].input.spacing_mm ** 3
    total = _count("locator") * located / np.prod(RECIPES["locator"].input.size)
    return total + 2 * sum(_count(role) for role in ("globe", "anatomy", "classifier"))


def peak_per_second(kind: torch.dtype) -> float:
    """Of a convolution that is wide enough to keep a core's vector units busy, on two cores."""
    image = torch.rand(4, 256, 24, 24).to(kind, memory_format=torch.channels_last)
    kernel = torch.rand(256, 256, 3, 3).to(kind, memory_format=torch.channels_last)
    each, repeats = 2 * image.numel() * kernel[0].numel(), 10

    def convolve(_: int) -> None:
        for _ in range(repeats):
            torch.conv2d(image, kernel, padding=1)

    return 2 * repeats * each / _least_seconds(convolve)


def _count(role: str) -> int:
    spec = RECIPES[role].input
    eye = np.array([-HEAD.eye_distance_mm / 2, EYE_Y - EYE.forward_mm, 0])
    points = Draw(1, spec.size, spec.spacing_mm, "cpu").points.numpy() + spec.centre_mm + eye
    image = torch.from_numpy(HEAD.hu(points))
    given = spec.encode(image, torch.ones_like(image), "CT")
    if spec.mask_channel:
        given = torch.cat([given, torch.ones_like(given[:, :1])], 1)
    with warnings.catch_warnings(action="ignore"):  # TorchScript is deprecated, but pinned
        network = torch.jit.load(ROOT / "models" / role / "model.pt")
    with FlopCounterMode(display=False) as counter:
        network(given)
    return counter.get_total_flops()


def _least_seconds(work: Callable[[int], object]) -> float:
    times = []
    with ThreadPoolExecutor(2) as pool:
        for _ in range(5):
            start = time.monotonic()
            list(pool.map(work, range(2)))
            times.append(time.monotonic() - start)
    return min(times)
