"""What runs inside the containers of deploy/kubernetes and docker/, on loopback."""

import contextlib
import os
import shutil
import subprocess

import pytest

from deployed import ROOT, ask_orthanc, localised, need, serve
from node_support import BY_HAND, SR, Node, changed, free_port, make_series, notes, wait_for

KUBERNETES = ROOT / "deploy" / "kubernetes"
ORTHANC = "/usr/sbin/Orthanc"


class Router:
    associate, store, send = Node.associate, Node.store, Node.send

    def __init__(self, folder, nodes):
        self.port, self.http = free_port(), free_port()
        self.nodes = " ".join(f"127.0.0.1:{node.port}" for node in nodes)
        shutil.copy(KUBERNETES / "router.lua", folder)
        replacements = {
            "11112": self.port,
            "8042": self.http,
            "192.0.2.10": "127.0.0.1",
            "/var/lib/orthanc": folder,
            '"StableAge": 15': '"StableAge": 1',
        }
        self.config = localised(KUBERNETES / "router.json", folder / "router.json", replacements)

    def start(self):
        self.process = subprocess.Popen(
            ["sh", KUBERNETES / "router.sh", self.config],
            env=os.environ | {"ORBITD_NODES": self.nodes, "ORBITD_RETRY_SECONDS": "1"},
        )
        wait_for(lambda: ask_orthanc(self.http, "/system"))

    def kill(self):
        self.process.kill()
        self.process.wait()

    def studies(self):
        found = ask_orthanc(self.http, "/studies?expand") or []
        return {study["MainDicomTags"]["StudyInstanceUID"] for study in found}

    def is_empty(self):
        return ask_orthanc(self.http, "/instances") == []


def start_node(node, pacs):
    replacements = {"10.0.0.0/8": "127.0.0.1", "pacs.example": "127.0.0.1", "104": pacs.port}
    serve(node, KUBERNETES / "orbitd.yaml", replacements)


@pytest.fixture
def cluster(orbitd_with_stand_in, tmp_path, pacs):
    need(ORTHANC, "curl")
    with contextlib.ExitStack() as stack:
        nodes = []
        for name in ("orbitd-0", "orbitd-1"):
            (tmp_path / name).mkdir()
            nodes.append(Node(orbitd_with_stand_in, tmp_path / name, pacs))
            stack.callback(nodes[-1].kill)
            start_node(nodes[-1], pacs)
        router = Router(tmp_path, nodes)
        stack.callback(router.kill)
        router.start()
        yield router, nodes


def studies_on(node):
    return {study for (study,) in node.sql("SELECT study_uid FROM cases")}


def test_the_router_keeps_each_study_on_one_node_through_outages(cluster, pacs):
    router, nodes = cluster
    studies = {f"1.2.3.{n}": make_series(StudyInstanceUID=f"1.2.3.{n}") for n in range(6)}
    # One association carries several studies, and each study comes over several associations.
    for position in range(3):
        router.send([series[position] for series in studies.values()])
    wait_for(router.is_empty)
    first, second = map(studies_on, nodes)
    assert first and second and sorted([*first, *second]) == sorted(studies)

    # While a node is down, its studies wait, even through a crash of the router.
    nodes[1].stop()
    late = {uid: make_series(like=series) for uid, series in studies.items()}
    router.send([image for series in late.values() for image in series], **BY_HAND)
    wait_for(lambda: router.studies() == second)
    router.kill()
    router.start()
    start_node(nodes[1], pacs)
    wait_for(router.is_empty)
    for node in nodes:
        node.settle()
    assert [studies_on(node) for node in nodes] == [first, second]

    # A series that a person sent still counts as such.
    answers = {notes(report)["series"]: notes(report) for report in pacs.of_class(SR)}
    modes = {job["series_uid"]: job["mode"] for node in nodes for job in node.jobs()}
    for sent, mode in ((studies, "auto"), (late, "manual")):
        for uid in (series[0].SeriesInstanceUID for series in sent.values()):
            assert (answers[uid]["images"], modes[uid]) == (3, mode)

    # A corrected patient ID does not move a study.
    router.send(changed(studies[min(first)], PatientID="CORRECTED"))
    wait_for(lambda: any(report.PatientID == "CORRECTED" for report in pacs.of_class(SR)))
    assert [studies_on(node) for node in nodes] == [first, second]

    assert not router.associate(calling="STRANGER").is_established


def test_the_compose_files_bring_results_back_into_orthanc(node, tmp_path):
    need(ORTHANC, "curl")
    dicom, http = free_port(), free_port()
    serve(node, ROOT / "docker" / "orbitd.yaml", {"172.30.112.3": "127.0.0.1", "4242": dicom})
    shutil.copy(ROOT / "docker" / "orthanc.lua", tmp_path)
    replacements = {
        "172.30.112.2": "127.0.0.1",
        "11112": node.port,
        "4242": dicom,
        "8042": http,
        "/var/lib/orthanc": tmp_path,
        '"StableAge": 10': '"StableAge": 1',
        '"RemoteAccessAllowed": true': '"RemoteAccessAllowed": false',
    }
    config = localised(ROOT / "docker" / "orthanc.json", tmp_path / "orthanc.json", replacements)
    make_series(1)[0].save_as(tmp_path / "image", enforce_file_format=True)
    login = ("--user", "orthanc:orthanc")
    with subprocess.Popen([ORTHANC, config]) as orthanc:
        try:
            wait_for(lambda: ask_orthanc(http, "/system", *login))
            ask_orthanc(http, "/instances", *login, "--data-binary", f"@{tmp_path / 'image'}")
            wait_for(lambda: len(ask_orthanc(http, "/instances", *login)) == 4)
            assert len(ask_orthanc(http, "/studies", *login)) == 1
        finally:
            orthanc.kill()
