"""The series that the benchmarks analyse: a phantom of 160 slices of 512 x 512, with a mass in
each orbit."""

import sys
from pathlib import Path

import numpy as np
from figures import ROOT
from scipy import ndimage

sys.path.insert(0, str(ROOT / "models"))

from training.dicom_writer import AXIAL, write_slices
from training.phantom import Eye, Head, Mass

SLICES, PIXELS, PIXEL_MM = 160, 512, 0.45
HEIGHTS, CORNER = np.arange(SLICES) - 60.0, -(PIXELS - 1) / 2 * PIXEL_MM
EYE = Eye(forward_mm=3, masses=(Mass(),))
HEAD = Head(EYE, EYE)


def phantom_slices() -> np.ndarray:
    axis = (np.arange(PIXELS // 2) - (PIXELS / 2 - 1) / 2) * 2 * PIXEL_MM
    rng = np.random.default_rng(0)
    pixels = np.empty((SLICES, PIXELS, PIXELS), np.float32)
    for k, z in enumerate(HEIGHTS):
        half = HEAD.hu(np.stack(np.broadcast_arrays(axis, axis[:, None], z), -1))
        pixels[k] = ndimage.zoom(half, 2, order=1) + rng.normal(0, 8, (PIXELS, PIXELS))
    return pixels


def write_scan(folder: Path, pixels: np.ndarray) -> list[Path]:
    positions = [(CORNER, CORNER, z) for z in HEIGHTS]
    return write_slices(folder, pixels, positions, AXIAL, PIXEL_MM, 1.0)
