"""One call writes a node's lists of its peers, yet each of them stands or falls alone."""

import json

import pytest

from tests import support
from tests.lab.cluster import changed, started
from tests.support import ROOT

pytestmark = pytest.mark.slow

FIRST, SECOND = "tegra101", "tegra102"
OPEN_MPI = "/etc/openmpi/openmpi-mca-params.conf"
FILES = {
    "names": {"/etc/hosts"},
    "trust": {"/etc/ssh/ssh_known_hosts", "/home/mpinode/.ssh/authorized_keys"},
    "hostfile": {"/home/mpinode/hostfile"},
    "network": {OPEN_MPI},
}
EVERY_FILE = set().union(*FILES.values())


@pytest.fixture
def lab():
    with started(2) as lab:
        lab.declare("all")
        yield lab


def with_block(lab, node):
    found = lab.shell(node, f"grep -sl '^# BEGIN gpuherd' {' '.join(EVERY_FILE)} || :")
    return set(found.split())


def failures(node):
    return [each for each in node["findings"] if each["id"] == "repair.failed"]


def test_each_entry_point_alone_writes_only_its_own_files(lab, tmp_path):
    def take(entry_point):
        task = {"import_role": {"name": "mpi", "tasks_from": entry_point}}
        play = [{"hosts": "all", "gather_facts": False, "tasks": [task]}]
        (file := tmp_path / "play.yml").write_text(json.dumps(play))
        result = lab.playbook(file, env={"ANSIBLE_ROLES_PATH": str(ROOT / "roles")})
        assert result.returncode == 0, result.stdout

    take("keys")
    expected = set()
    for entry_point, files in FILES.items():
        take(entry_point)
        expected |= files
        assert with_block(lab, FIRST) == expected
    assert lab.ssh(FIRST, "mpirun --hostfile hostfile hostname | sort").split() == [FIRST, SECOND]
    before = lab.files(FIRST)
    take("lists")
    assert changed(before, lab.files(FIRST)) == set()


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        ("mount --bind -o ro /etc/hosts /etc/hosts", "cannot edit /etc/hosts"),
        ("echo '# END gpuherd' >>/etc/hosts", "no partner"),
    ],
    ids=["read-only", "damaged"],
)
def test_a_file_that_cannot_be_edited_holds_up_no_other_and_undo_takes_those_back(lab, spoil, why):
    lab.shell(FIRST, spoil)
    hosts = lab.shell(FIRST, "cat /etc/hosts")

    nodes = lab.report("provision", status=1, variables={"gpuherd_verify": False})

    (failure,) = failures(nodes[FIRST])
    assert why in " ".join(failure["evidence"])
    assert lab.shell(FIRST, "cat /etc/hosts") == hosts
    assert with_block(lab, FIRST) == EVERY_FILE - FILES["names"]
    assert "write ~mpinode/hostfile" in nodes[FIRST]["changes"]
    assert not [each for each in nodes[FIRST]["changes"] if "/etc/hosts" in each]
    assert (with_block(lab, SECOND), failures(nodes[SECOND])) == (EVERY_FILE, [])
    support.gpuherd("undo", "-i", lab.inventory)
    assert with_block(lab, FIRST) == with_block(lab, SECOND) == set()


def test_an_absent_user_is_shut_out_though_anothers_home_cannot_be_written(lab):
    users = [{"name": name, "create": True} for name in ("mpinode", "bob")]
    lab.declare("all", gpuherd_users=users, gpuherd_verify=False)
    lab.report("provision", status=0)
    login = lab.command(SECOND, ["ssh", "-oBatchMode=yes", FIRST, "true"], "bob")
    assert support.run(*login).returncode == 0
    lab.shell(FIRST, "mount --bind -o ro /home/mpinode /home/mpinode")
    users[1] = {"name": "bob", "state": "absent"}
    lab.declare("all", gpuherd_users=users, gpuherd_verify=False, mpi_slots=3)

    (failure,) = failures(lab.report("provision", status=1)[FIRST])

    assert "cannot write in the home of mpinode" in " ".join(failure["evidence"])
    assert support.run(*login).returncode != 0
