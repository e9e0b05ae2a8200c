"""Speaks the worker's protocol without analysing anything, so that tests of the node are quick.

A series' Image Comments say what becomes of it, and its Body Part Examined whether it is a head.
Files in the folder $STAND_IN steer the process: `refuse` stops the start, `pause` holds each
analysis, `broken` fails each one, and `new model` changes the findings. With `gpu` it claims to
have one, which goes wrong as that file says: `fault`, `crash` or `refuse`. Every job is appended to
`jobs.jsonl` there.
"""

import ctypes
import hashlib
import json
import os
import signal
import socket
import struct
import sys
import time
from pathlib import Path

# pydicom does without these, and then starts in half the time.
sys.modules.update(dict.fromkeys(["numpy", "PIL", "requests", "tqdm", "gdcm"]))

import pydicom  # noqa: E402
from pydicom import uid  # noqa: E402

CONTROL = Path(os.environ["STAND_IN"])
CLASSES = {
    "seg": uid.SegmentationStorage,
    "sr": uid.ComprehensiveSRStorage,
    "summary": uid.SecondaryCaptureImageStorage,
}
PATIENT = ("PatientID", "PatientName", "PatientBirthDate", "StudyInstanceUID")
PR_SET_PDEATHSIG = 1


def analyses(job):
    return [name for name in ("orbits", "masses") if job[name]]


def patient(image):
    return tuple(str(image.get(keyword)) for keyword in PATIENT)


def digest(images, *findings):
    sources = sorted((i.SOPInstanceUID, patient(i), i.AccessionNumber) for i in images)
    return hashlib.sha256(repr((sources, findings)).encode()).hexdigest()


def write_object(kind, source, job):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = CLASSES[kind]
    dataset.SOPInstanceUID = uid.generate_uid()
    dataset.SeriesInstanceUID = uid.generate_uid()
    for keyword in (*PATIENT, "AccessionNumber"):
        setattr(dataset, keyword, source.get(keyword))
    dataset.ImageComments = json.dumps(
        {
            "series": source.SeriesInstanceUID,
            "images": len(job["files"]),
            "analyses": analyses(job),
            "notice": job.get("notice", {}).get("reason"),
            "replaces": job["replaces"] and job["replaces"]["sop_instance_uid"],
        }
    )
    dataset.file_meta = pydicom.dataset.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.save_as(Path(job["out"], f"{kind}.dcm"), enforce_file_format=True)
    return {
        "kind": kind,
        "file": f"{kind}.dcm",
        "sop_class_uid": dataset.SOPClassUID,
        "sop_instance_uid": dataset.SOPInstanceUID,
        "series_uid": dataset.SeriesInstanceUID,
    }


def analyse(job, images):
    fate = images[-1].ImageComments
    globes = 1 if fate.startswith(("one globe", "cut globe")) else 2
    collapsed, term = fate.startswith("one globe"), fate.partition(" and a ")[2]
    return {
        "outcome": "analysed",
        "globes_measured": globes,
        "flagged": collapsed or bool(term),
        "fingerprint": digest(images, globes, analyses(job), *CONTROL.glob("new model")),
        "objects": [write_object(kind, images[-1], job) for kind in CLASSES],
        "result": {
            "globes": {
                "right_ml": 7.9,
                "left_ml": 7.8 if globes == 2 else None,
                "flagged": collapsed,
            },
            "flags": [{"code": "globe_not_found"}] * collapsed
            + [{"code": "mass_found"}] * 2 * bool(term),
            "looked_for": [{"code": "globe_not_found"}] + [{"code": "mass_found"}] * job["masses"],
            "masses": {"found": [{}] * bool(term), "term": term},
        },
    }


def is_head(images):
    return images[-1].get("BodyPartExamined") == "HEAD"


def write_notice(job, images):
    reason = job["notice"]["reason"]
    kinds = ["sr", "summary"] if is_head(images) or not job["heads_only"] else []
    return {
        "outcome": "skipped",
        "reason": reason,
        "fingerprint": digest(images, reason),
        "objects": [write_object(kind, images[-1], job) for kind in kinds],
    }


def sync(folder):
    for path in [*folder.iterdir(), folder, folder.parent]:
        descriptor = os.open(path, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)


def gpu_fate(device):
    return (CONTROL / "gpu").read_text() if device != "cpu" else ""


def run_durably(job, device):
    if gpu_fate(device) == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if gpu_fate(device) == "fault":
        return {"outcome": "failed", "reason": "CUDA out of memory", "retry": True}
    try:
        result = run(job)
        sync(Path(job["out"]))
    except OSError as error:
        return {"outcome": "failed", "reason": str(error).splitlines()[0], "retry": True}
    return result


def start(message):
    device = "cuda:0" if message["device"] != "cpu" and (CONTROL / "gpu").exists() else "cpu"
    if (CONTROL / "refuse").exists():
        return {"type": "error", "message": (CONTROL / "refuse").read_text()}
    if gpu_fate(device) == "refuse":
        return {"type": "error", "message": "CUDA out of memory"}
    refused = CONTROL / "refused records"
    model = {"name": "stand-in", "version": "1"}
    model["refusals"] = refused.read_text() if refused.exists() else None
    return {"type": "ready", "device": device, "models": [model]}


def run(job):
    with (CONTROL / "jobs.jsonl").open("a") as log:
        print(json.dumps(job), file=log)
    Path(job["out"]).mkdir()
    images = [pydicom.dcmread(path, stop_before_pixels=True) for path in job["files"]]
    fate = images[-1].ImageComments
    if any(image.ImageComments == "poison" for image in images):
        os.kill(os.getpid(), signal.SIGKILL)
    if "notice" in job:
        return write_notice(job, images)
    if len(set(map(patient, images))) > 1:
        return {"outcome": "skipped", "reason": "more than one patient", "head": True}
    while (CONTROL / "pause").exists() or fate == "hang":
        time.sleep(0.02)
    if fate == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if fate == "skip":
        return {"outcome": "skipped", "reason": "no orbits were found", "head": is_head(images)}
    if fate == "fault" or (CONTROL / "broken").exists():
        return {"outcome": "failed", "reason": "out of order", "retry": fate == "fault"}
    return analyse(job, images)


def main():
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    channel = socket.socket(fileno=3).makefile("rwb")

    def send(**message):
        body = json.dumps(message).encode()
        channel.write(struct.pack(">I", len(body)) + body)
        channel.flush()

    started = {}
    while header := channel.read(4):
        message = json.loads(channel.read(struct.unpack(">I", header)[0]))
        if message["type"] == "job":
            send(type="result", **run_durably(message, started["device"]))
        else:
            started = start(message)
            send(**started)


if __name__ == "__main__":
    main()
