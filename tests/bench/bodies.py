"""Scans of other extents than a head's, and in other syntaxes, for the benchmarks."""

from pathlib import Path

import gdcm
import numpy as np
from head import HEAD, PIXELS
from pydicom.uid import generate_uid
from scipy import ndimage

from training.data.dicom_writer import AXIAL, write_slices

CROWN_MM, CHIN_MM, SHOULDERS_MM = 104.0, -60.0, -170.0
SYNTAXES = {
    "JPEG-LS": gdcm.TransferSyntax.JPEGLSLossless,
    "JPEG lossless": gdcm.TransferSyntax.JPEGLosslessProcess14_1,
    "JPEG 2000": gdcm.TransferSyntax.JPEG2000Lossless,
}


def section(z: float, pixel_mm: float) -> np.ndarray:
    """Of the usual head on a neck and a trunk, which lie on a table."""
    axis = (np.arange(PIXELS // 2) - (PIXELS / 2 - 1) / 2) * 2 * pixel_mm
    x, y = np.meshgrid(axis, axis)

    def oval(across: float, down: float, half_width: float, half_depth: float) -> np.ndarray:
        return np.hypot((abs(x) - across) / half_width, (y - down) / half_depth) < 1

    hu = np.full(x.shape, -1000.0)
    if z >= CHIN_MM:
        near = oval(0, 0, 130, 150)
        hu[near] = HEAD.hu(np.stack([x[near], y[near], np.full(near.sum(), z)], -1))
    else:
        width, depth = (60, 60) if z > SHOULDERS_MM else (185, 105)
        hu[oval(0, 15, width, depth)] = -100
        hu[oval(0, 15, width - 12, depth - 12)] = 45
        hu[oval(80, 15, 55, 70) & (-450 < z < SHOULDERS_MM - 30)] = -820
        hu[oval(0, depth / 2, 18, 16)] = 400
    hu[(abs(y - 135 + x**2 / 3000) < 1) & (abs(x) < 210)] = 200
    return ndimage.zoom(hu, 2, order=1).astype(np.float32)


def write_body(
    folder: Path, count: int, step_mm: float, field_mm: float, top_mm: float = CROWN_MM
) -> list[Path]:
    """Below the chin, one section serves for 50 mm."""
    uids = ("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID")
    shared = {keyword: generate_uid() for keyword in uids}
    shared |= {"BodyPartExamined": None, "SeriesDescription": "Phantom"}
    rng, pixel_mm = np.random.default_rng(0), field_mm / PIXELS
    noise, corner = 8 * rng.standard_normal(2 * PIXELS**2, np.float32), -(PIXELS - 1) / 2 * pixel_mm
    level, clean, paths = None, None, []
    for number in range(1, count + 1):
        z = top_mm - (count - number) * step_mm
        if level != (nearest := z if z >= CHIN_MM else min(50 * round(z / 50), CHIN_MM - 1)):
            level, clean = nearest, section(nearest, pixel_mm)
        pixels = clean + noise[rng.integers(PIXELS**2) :][: PIXELS**2].reshape(1, PIXELS, PIXELS)
        geometry = [(corner, corner, z)], AXIAL, pixel_mm, max(step_mm, 0.6)
        (path,) = write_slices(folder / "new", pixels, *geometry, InstanceNumber=number, **shared)
        paths.append(path.rename(folder / f"{number:04d}.dcm"))
    return paths


def compressed(files: list[Path], folder: Path, syntax: str) -> list[Path]:
    folder.mkdir(parents=True)
    for file in files:
        reader, writer = gdcm.ImageReader(), gdcm.ImageWriter()
        reader.SetFileName(str(file))
        assert reader.Read()
        change = gdcm.ImageChangeTransferSyntax()
        change.SetTransferSyntax(gdcm.TransferSyntax(SYNTAXES[syntax]))
        change.SetInput(reader.GetImage())
        assert change.Change()
        writer.SetFileName(str(folder / file.name))
        writer.SetFile(reader.GetFile())
        writer.SetImage(change.GetOutput())
        assert writer.Write()
    return [folder / file.name for file in files]
