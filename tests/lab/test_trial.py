"""A repair changes only what it lists, keeps a record, and is taken back if it does harm."""

import json
import signal
import subprocess
import time

import pytest

from gpuherd.lab import podman
from gpuherd.policy.steps import TASK_SECONDS
from tests.lab.cluster import changed, started
from tests.lab.listing import on_disk, state, unlisted, without_packages
from tests.support import BIN, ROOT, gpuherd, ids

NODE, PEER = "tegra101", "tegra102"
NO_JOB = {"gpuherd_verify": False}
HOOKED = {"user_env_dotfiles": "always"}
RECORDS, LOCK = "/var/lib/gpuherd/changes", "/run/gpuherd-changes.lock"
WRAPPER = "/usr/local/bin/gpuherd-one-gpu"
RENAME = "python3 -c 'import socket; socket.sethostname(\"{}\")'"
LEAVE_GROUP = "chgrp video /dev/nvidia0; chmod 660 /dev/nvidia0; gpasswd -d mpinode video || :"
# The peer's user has long had a rule for other machines, which the node's new name matches.
OTHER_MACHINES = "Host gpu*\n  User visitor\n  BatchMode yes\n"


@pytest.fixture
def lab():
    with started(2, "x86", joined=True) as lab:
        yield lab


def newest_record(lab, node):
    return json.loads(lab.shell(node, f"cat $(ls {RECORDS}/*.json | tail -1)"))


def plain_job(lab, node):
    return lab.try_ssh(node, "timeout 30 mpirun --hostfile ~/hostfile true </dev/null").returncode


@pytest.mark.slow
def test_a_repair_changes_what_it_lists_and_the_dry_run_lists_the_same(lab):
    lab.shell(NODE, "chmod 600 /dev/nvidia0; rm /usr/local/cuda /home/mpinode/.ssh/authorized_keys")
    before = state(lab, NODE)
    dry = lab.report("repair", "--dry-run", status=1, variables=NO_JOB)
    real = lab.report("repair", status=0, variables=NO_JOB)
    after, paths = state(lab, NODE), real[NODE]["paths"]
    assert {"/dev/nvidia0", "/usr/local/cuda", "~mpinode/.ssh/authorized_keys"} <= set(paths)
    assert unlisted(before, after, paths) == set()
    assert set(map(on_disk, paths)) <= changed(before, after)
    assert (dry[NODE]["changes"], dry[NODE]["paths"]) == (real[NODE]["changes"], paths)
    assert (real[PEER]["changes"], real[PEER]["paths"]) == ([], [])
    assert lab.shell(NODE, f"stat -c '%U %a' {RECORDS} {RECORDS}/* | sort -u; cat {LOCK}") == (
        "root 600\nroot 700\n"
    )


def test_a_repair_that_breaks_a_peer_is_taken_back(lab):
    lab.put(PEER, "/home/mpinode/.ssh/config", OTHER_MACHINES)
    lab.shell(PEER, "chown mpinode: /home/mpinode/.ssh/config; chmod 640 /home/mpinode/hostfile")
    lab.shell(NODE, f"{RENAME.format('gpu101')}; {LEAVE_GROUP}")
    before = state(lab, PEER)
    try:
        nodes = lab.report("repair", status=1)
        assert plain_job(lab, PEER) == 0
        assert unlisted(before, state(lab, PEER), []) == set()
    finally:
        lab.shell(NODE, RENAME.format(NODE))
        lab.shell(PEER, "rm /home/mpinode/.ssh/config")
    (finding,) = (each for each in nodes[PEER]["findings"] if each["id"] == "repair.taken_back")
    assert f"from {PEER}" in finding["evidence"][0]
    assert "~mpinode/hostfile" in finding["evidence"][-1]
    assert (nodes[PEER]["changes"], nodes[PEER]["paths"]) == ([], [])
    # What did no harm is kept.
    assert (nodes[NODE]["changes"], nodes[NODE]["cuda"]) == (
        ["add mpinode to group video"],
        "works",
    )
    items = [item for step in newest_record(lab, PEER)["steps"] for item in step["items"]]
    assert {item["is_put_back"] for item in items} == {True}


@pytest.mark.slow
def test_a_name_that_mpi_refuses_does_not_cost_a_peer_its_job(lab):
    lab.shell(NODE, RENAME.format("gpu_101"))
    try:
        lab.report("repair", status=1)
        assert plain_job(lab, PEER) == 0
    finally:
        lab.shell(NODE, RENAME.format(NODE))


@pytest.mark.slow
def test_exports_that_break_a_users_cuda_are_taken_back(lab):
    before, declared = state(lab, NODE), {"user_env_variables": {"CUDA_VISIBLE_DEVICES": "7"}}
    node = lab.one("provision", NODE, status=1, variables=declared)
    # The declared variable is gone again, which is a finding too.
    assert ids(node) == ["env.missing", "repair.taken_back"]
    assert (node["cuda"], node["changes"]) == ("works", [])
    assert unlisted(before, state(lab, NODE), []) == set()


@pytest.mark.slow
def test_a_repair_of_mpi_ends_with_a_job(lab):
    lab.shell(NODE, "rm /home/mpinode/.ssh/authorized_keys")
    result = gpuherd("repair", "-i", lab.inventory)
    assert result.returncode == 0, result.stdout
    assert "The MPI job passes for mpinode: 2 ranks on 2 nodes." in result.stdout


@pytest.mark.slow
def test_a_role_that_runs_alone_keeps_a_waived_state(lab, tmp_path):
    (play := tmp_path / "mine.yml").write_text(
        json.dumps([{"hosts": NODE, "gather_facts": False, "roles": ["gpu_access"]}])
    )
    lab.shell(NODE, LEAVE_GROUP)
    assert lab.playbook(play, variables={"gpuherd_ignore": ["access.group"]}).returncode == 0
    assert "video" not in lab.shell(NODE, "id mpinode")
    assert lab.playbook(play).returncode == 0
    assert "video" in lab.shell(NODE, "id mpinode")


def provision_until_locked(lab):
    """It has written the wrapper, and is on its way to the exports."""
    lab.shell(NODE, f"rm -f {WRAPPER} /etc/gpuherd/env.sh")
    command = [BIN / "gpuherd", "provision", "-i", lab.inventory, "-l", NODE, "--format=json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = subprocess.Popen([*command, "-e", json.dumps(NO_JOB)], cwd=ROOT, **pipes)
    lab.shell(NODE, f"timeout 100 sh -c 'until [ -e {WRAPPER} ]; do sleep 0.05; done'")
    return process


@pytest.mark.slow
def test_a_second_run_is_refused_and_a_stopped_one_leaves_no_lock_for_good(lab):
    first = provision_until_locked(lab)
    ansible = json.loads(lab.shell(NODE, f"cat {LOCK}"))["holder"]["pid"]
    subprocess.run(["kill", "-STOP", str(ansible)], check=True)
    try:
        second = lab.one("provision", NODE, status=1, variables=NO_JOB)
    finally:
        first.send_signal(signal.SIGINT)
        _, said = first.communicate(timeout=60)
    (refusal,) = (each for each in second["findings"] if each["id"] == "repair.failed")
    assert "another run is changing this node: the provision that" in refusal["evidence"][0]
    assert second["changes"] == []
    assert first.returncode == 130
    assert f"{NODE}  write {WRAPPER}" in said
    assert lab.shell(NODE, f"cat {LOCK}")
    assert lab.one("provision", NODE, status=0, variables=NO_JOB)["changes"]


@pytest.mark.slow
def test_a_node_that_freezes_does_not_hold_the_run(lab):
    # Ansible waits this long twice to clear up after a copy. Its default is 10, and the lab's 60.
    lab.declare(NODE, ansible_ssh_timeout=30)
    process = provision_until_locked(lab)
    podman.run("pause", lab.container(NODE))
    frozen = time.monotonic()
    try:
        report, _ = process.communicate(timeout=4 * TASK_SECONDS)
    finally:
        process.terminate()
        podman.run("unpause", lab.container(NODE))
    assert time.monotonic() - frozen < 2 * TASK_SECONDS
    node = json.loads(report)["nodes"][NODE]
    assert (node["verdict"], process.returncode) == ("unknown", 3)
    assert "The changes could not be confirmed." in node["notes"]


@pytest.mark.slow
@pytest.mark.parametrize("profile", ["x86", "tk1"])
def test_provision_of_bare_nodes_changes_what_it_and_its_dry_run_list(profile):
    with started(2, profile, bare=True, joined=True) as bare:
        before = state(bare, NODE)
        dry = bare.report("provision", "--dry-run", status=1, variables=HOOKED)[NODE]
        assert unlisted(before, state(bare, NODE), []) == set()
        real = bare.report("provision", status=0, variables=HOOKED)[NODE]
        after = state(bare, NODE)
        left = unlisted(before, after, real["paths"])
        assert without_packages(bare, NODE, left, after) == set()
    assert "repair.failed" not in ids(dry)
    assert "make an SSH key for mpinode" in real["changes"]
    assert (sorted(dry["changes"]), dry["paths"]) == (sorted(real["changes"]), real["paths"])
