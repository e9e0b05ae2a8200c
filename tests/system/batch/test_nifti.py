"""NIfTI into and out of `orbitd run`, against nibabel."""

import gzip
import json
import os
import shutil

import nibabel
import numpy as np
import pytest

import batch
from nifti_files import SAME, converted, labelled_points, load, save, with_forms
from training.data.dicom_writer import write_series
from training.data.phantom import Eye, Head, Mass

# A larger mass would crush the muscles, whose outlines then follow the rounding of the affine.
HEAD = Head(right=Eye(masses=(Mass(radii=(6.0, 8.0, 6.0)),)), left=Eye(volume_fraction=0.75))
FIELD = {"extent": ((-72, 78), (-104, -8), (-34, 38))}


def save_turned(path, scan, axes, flips, dtype):
    """Big-endian and scaled."""
    turned = scan.as_reoriented(np.transpose([axes, flips]))
    stored = (np.asarray(turned.dataobj).astype(int) + 1024) * 2
    save(path, turned, stored, dtype, ">", scl_slope=0.5, scl_inter=-1024)


def write_forms(folder, scan):
    save_turned(folder / "turned.nii (1).gz", scan, (1, 2, 0), (1, 1, -1), "u2")
    swapped = scan.as_reoriented([[0, 1], [2, -1], [1, 1]])
    metres = with_forms(swapped, [1e-3] * 3, [1e-3] * 3)
    save(folder / "METRES.NII", metres, dtype="f4", xyzt_units=1 | 8, descrip="Doe^Jo")


def write_refusals(folder, scan):
    hu = np.asarray(scan.dataobj)
    save(folder / "unoriented.nii", with_forms(scan))
    save(folder / "mirrored.nii", with_forms(scan, SAME, (-1, 1, 1)))
    save(folder / "mirrored-front.nii", with_forms(scan, SAME, (1, -1, 1)))
    save(folder / "lps-for-ras.nii", with_forms(scan, SAME, (-1, -1, 1)))
    save(folder / "stale-size.nii", with_forms(scan, SAME, (1, 1, 1.05), 2))
    save(folder / "upside-down.nii", with_forms(scan, sform=(-1, 1, -1)))
    save(folder / "doubled.nii", scan, hu * 2 + 1024)
    save(folder / "flat.nii", scan, srow_z=0)
    save(folder / "wrong-unit.nii", scan, xyzt_units=1)
    save(folder / "warped.nii", scan, srow_x=[1, 0.2, 0.2, 0], srow_y=[0, 1, 0.5, 0])
    save(folder / "series.nii", scan, np.stack([hu, hu], -1))
    save(folder / "slice.nii", scan, hu[..., 0])
    save(folder / "complex.nii", scan, dtype="c8")
    save(folder / "mask.nii.gz", scan, np.digitize(hu, [-500, 0, 500]), "f4")
    save(folder / "wide.nii.gz", scan, dim=[3, 5000, 5000, 2, 1, 1, 1, 1])
    save(folder / "huge.nii.gz", scan, dim=[3, 4096, 4096, 65, 1, 1, 1, 1])
    save(folder / "far.nii.gz", scan, vox_offset=1e12)
    save(folder / "negative.nii", scan, dim=[3, -5, 5, 5, 1, 1, 1, 1])
    nibabel.Nifti2Image(hu, scan.affine).to_filename(folder / "second.nii.gz")
    nibabel.Nifti1Pair(hu, scan.affine).to_filename(folder / "pair.img")
    plain = scan.to_bytes()
    packed = gzip.compress(plain, 1)
    (folder / "bomb.nii.gz").write_bytes(packed + gzip.compress(bytes(1 << 24)) * 1000)
    (folder / "cut.nii").write_bytes(plain[:-1])
    (folder / "cut.nii.gz").write_bytes(packed[:-5])
    (folder / "flipped-bit.nii.gz").write_bytes(packed[:-8] + bytes(4) + packed[-4:])
    (folder / "text.nii").write_text("version https://git-lfs.github.com/spec/v1\n")


FORMS = "turned.nii (1).gz", "METRES.NII"
REFUSALS = {
    "unoriented.nii": ("skipped", "states no orientation"),
    "mirrored.nii": ("skipped", "disagree on which side is left"),
    "mirrored-front.nii": ("skipped", "disagree on which side is left"),
    "lps-for-ras.nii": ("skipped", "disagree on which side is left"),
    "stale-size.nii": ("skipped", "disagree on the size"),
    "upside-down.nii": ("skipped", "upside down"),
    "doubled.nii": ("skipped", "not the Hounsfield units"),
    "flat.nii": ("failed", "impossible orientation"),
    "wrong-unit.nii": ("skipped", "1000 x 1000 x 2000 mm"),
    "warped.nii": ("skipped", "no two axes at right angles"),
    "series.nii": ("skipped", "4-D, with 2 volumes"),
    "slice.nii": ("skipped", "single image"),
    "complex.nii": ("skipped", "data type 32"),
    "mask.nii.gz": ("skipped", "label map"),
    "wide.nii.gz": ("skipped", "more than 4096 rows"),
    "huge.nii.gz": ("skipped", "more than 2 GiB"),
    "far.nii.gz": ("failed", "start at byte"),
    "negative.nii": ("failed", "size of -5"),
    "second.nii.gz": ("skipped", "NIfTI-2"),
    "pair.hdr": ("skipped", ".hdr and .img pair"),
    "bomb.nii.gz": ("failed", "far more than its header"),
    "cut.nii": ("failed", "cut short"),
    "cut.nii.gz": ("failed", "cut short"),
    "flipped-bit.nii.gz": ("failed", "corrupt"),
    "text.nii": ("failed", "not a single NIfTI-1 file"),
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("nifti")
    write_series(root / "in" / "dicom", HEAD, **FIELD)
    scan = converted(root / "in" / "dicom")
    write_forms(root / "in", scan)
    write_refusals(root / "in", scan)
    return root


@pytest.fixture(scope="module")
def results(orbitd, root):
    batch.run(orbitd, root / "in", "--out", root / "out", "--modality", "CT", "--nifti")
    return {result.source.name: result for result in batch.read_results(root / "out")}


@pytest.mark.parametrize("name", FORMS)
def test_a_nifti_of_a_scan_gives_the_result_of_its_dicom(results, name):
    result, dicom = results[name], results["dicom"]
    assert result.volumes == pytest.approx(dicom.volumes, abs=0.02)
    assert result.orbit_volumes == pytest.approx(dicom.orbit_volumes, abs=0.1)
    assert result.json["flags"] == dicom.json["flags"] and len(dicom.json["flags"]) >= 2
    assert result.json["checks"] == dicom.json["checks"]
    for key, place in dicom.json["pose"].items():
        assert result.json["pose"][key] == pytest.approx(place, abs=0.2)
    step = dicom.json["source"]["slice_step_mm"]
    assert result.json["source"]["slice_step_mm"] == step and result.json["globes"]["adult_assumed"]
    assert result.json["source"]["slice_thickness_mm"] is None
    maps = {"seg-labels.nii.gz", "seg-orbits-labels.nii.gz", "seg-other-labels.nii.gz"}
    assert set(os.listdir(result.folder)) == {"result.json", "summary.png", *maps}


@pytest.mark.parametrize("name", FORMS)
def test_the_maps_of_a_nifti_have_its_very_grid(results, name):
    result, segments = results[name], results["dicom"].segments()
    source = load(result.source).header
    for entry in result.json["label_maps"]:
        header = load(result.folder / entry["file"]).header
        for field in ("dim", "pixdim", "xyzt_units", "qform_code", "sform_code"):
            assert np.array_equal(header[field], source[field])
        assert np.array_equal(header.get_qform(), source.get_qform())
        assert np.array_equal(header.get_sform(), source.get_sform())
        assert b"Doe" not in header.binaryblock
        for label, points in labelled_points(result, entry)[0].items():
            slack = 0.5 if "other" in entry["file"] else 0.1  # a small part has few voxels
            assert points.mean(0) == pytest.approx(segments[label].points.mean(0), abs=slack)


def test_each_file_has_one_row(results):
    assert set(results) == {"dicom", *FORMS, *REFUSALS}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_refusal_names_its_cause(results, name):
    outcome, words = REFUSALS[name]
    assert results[name].json["outcome"] == outcome and words in results[name].json["reason"]
    assert os.listdir(results[name].folder) == ["result.json"]


def test_without_a_modality_the_user_learns_what_to_do(orbitd, root, tmp_path):
    scan, out = root / "in" / "METRES.NII", tmp_path / "out"
    (tmp_path / "scans").mkdir()
    shutil.copy(scan, tmp_path / "scans")
    (tmp_path / "digest").write_bytes(scan.read_bytes())
    (tmp_path / "link.nii").symlink_to("digest")
    for path in (tmp_path / "scans", tmp_path / "link.nii", root / "in" / "pair.img"):
        finished = batch.run(orbitd, path, "--out", out)
        assert finished.returncode == 1 and "--modality CT or --modality MR" in finished.stderr
    assert batch.run(orbitd, scan, "--out", out, "--modality", "PET").returncode == 2

    shutil.copy(root / "in" / "dicom" / "0001.dcm", tmp_path)
    beside, named = (
        batch.run(orbitd, *paths, "--out", out) for paths in ([tmp_path], [tmp_path, scan])
    )
    assert (beside.returncode, beside.stderr, len(batch.read_table(out))) == (0, "", 1)
    assert named.returncode == 0 and f"{scan} is NIfTI" in named.stderr


def test_shards_resume_and_pass_over_their_own_maps(orbitd, root, tmp_path):
    for name in "abcdefgh":
        (tmp_path / name).mkdir()
        shutil.copy(root / "in" / "slice.nii", tmp_path / name / "image.nii")
    shutil.copy(root / "in" / "METRES.NII", tmp_path / "head.nii")
    out = tmp_path / "out"

    def analysed(shard, *options, modality="CT"):
        options = "--out", out, "--shard", shard, "--modality", modality, *options
        return batch.run(orbitd, tmp_path, *options, check=True).stdout.count(" -> ")

    assert analysed("0/2") + analysed("1/2") == 9 and not list(out.glob("*/*.nii.gz"))
    assert analysed("0/1", "--nifti") == 1 and len(list(out.glob("*/*.nii.gz"))) == 3
    assert analysed("0/1", "--nifti") == 0
    rows = batch.read_table(out)
    (head,) = (row for row in rows if row["outcome"] == "analysed")
    assert len(rows) == 9 and (head["source"], head["series_uid"]) == (f"{tmp_path}/head.nii", "")
    assert json.loads((out / head["folder"] / "result.json").read_text())["series_uid"] is None
    assert analysed("0/1", modality="mr") == 9 and not list(out.glob("*/*.nii.gz"))


EVEN_SCANS = """ct/acrin-flt ct/invesalius-0051 ct/medimodel ct/medimodel-5mm ct/ntut-head
ct/onko-hn ct/pcir-philips ct/vh-female ct/weasis-neck mr/fnndsc-adi mr/fnndsc-adi-t2 mr/trio
mr/weasis-mprage"""


@pytest.mark.long
@pytest.mark.parametrize("name", EVEN_SCANS.split())
def test_a_real_scan_gives_the_volumes_of_its_dicom(orbitd, data, tmp_path, name):
    folder = data / name / "dicom"
    save_turned(tmp_path / "scan.nii", converted(folder), (2, 0, 1), (-1, 1, 1), "i4")
    options = "--out", tmp_path / "out", "--modality", name[:2]
    batch.run(orbitd, folder, tmp_path / "scan.nii", *options, check=True)
    dicom, nifti = batch.read_results(tmp_path / "out")
    assert min(dicom.volumes) > 4 and nifti.volumes == pytest.approx(dicom.volumes, rel=0.005)
    assert nifti.orbit_volumes == pytest.approx(dicom.orbit_volumes, rel=0.005)
