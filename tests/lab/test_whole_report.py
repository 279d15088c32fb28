"""Whatever happens to some nodes, every node gets a verdict."""

import json

import jsonschema
import pytest

from tests.lab.cluster import started
from tests.support import BIN, ROOT, gpuherd, ids, succeed

HEALTHY, STOPPED, NEW_KEY, BROKEN, NO_SUDO, NO_GPU = (f"tegra{n}" for n in range(101, 107))
PASSWORD = "correct horse {{ battery }}"


@pytest.fixture(scope="module")
def lab():
    with started(6, *["tk1"] * 5, "x86") as lab:
        lab.make_fault(STOPPED, "node.unreachable")
        lab.make_fault(BROKEN, "access.group")
        lab.shell(NEW_KEY, "rm /etc/ssh/ssh_host_*; ssh-keygen -A; systemctl restart ssh")
        lab.shell(
            NO_SUDO,
            f"echo 'ubuntu:{PASSWORD}' | chpasswd;"
            " echo 'ubuntu ALL=(ALL) ALL' >/etc/sudoers.d/ubuntu",
        )
        lab.shell(
            NO_GPU,
            "rmmod nvidia_uvm nvidia; dpkg --remove libnvidia-compute-580;"
            " rm -r /sys/bus/pci/devices/* /dev/nvidia* /lib/modules/*",
        )
        yield lab


def verdicts(nodes):
    return {name: node["verdict"] for name, node in nodes.items()}


EXPECTED = {
    HEALTHY: "ok",
    STOPPED: "unknown",
    NEW_KEY: "unknown",
    BROKEN: "fail",
    NO_SUDO: "unknown",
    NO_GPU: "skipped",
}


def test_check_says_why_each_node_could_not_be_judged(lab, tmp_path):
    output = tmp_path / "report.json"
    result = gpuherd("check", "-i", lab.inventory, "--format=json", "--output", output)
    assert (result.returncode, result.stdout) == (1, "")
    report = json.loads(output.read_text())
    jsonschema.validate(report, json.loads((ROOT / "docs/report.schema.json").read_text()))
    assert verdicts(report["nodes"]) == EXPECTED
    for node, words in ((STOPPED, "no SSH"), (NEW_KEY, "key has changed"), (NO_SUDO, "sudo")):
        (finding,) = report["nodes"][node]["findings"]
        assert finding["id"] == "node.unreachable"
        assert words in finding["summary"]


@pytest.mark.parametrize(
    ("limit", "status"),
    [
        ([HEALTHY], 0),
        ([BROKEN], 1),
        ([STOPPED, NEW_KEY], 3),
        ([HEALTHY, STOPPED], 3),
        ([NO_GPU], 3),
    ],
)
def test_limit_gives_a_whole_report_and_its_status(lab, limit, status):
    nodes = lab.report("check", "-l", ",".join(limit), status=status)
    assert verdicts(nodes) == {node: EXPECTED[node] for node in limit}


def test_site_reports_and_fails_when_every_node_does(lab):
    parts = {"gpuherd_parts": {"access": "check"}}
    result = lab.playbook("site.yml", "-l", f"{STOPPED},{NEW_KEY},{BROKEN}", variables=parts)
    assert result.returncode == 2
    assert "CUDA works on 0 of 3 nodes; 2 not known." in result.stdout
    assert "fix (manual): usermod -aG video mpinode" in result.stdout


def test_gpuherd_hosts_keeps_a_play_off_the_others(lab):
    nodes = lab.report("repair", status=0, variables={"gpuherd_hosts": HEALTHY})
    assert list(nodes) == [HEALTHY]
    assert "video" not in lab.ssh(BROKEN, "id -Gn")


def test_a_waived_finding_is_listed_and_not_repaired(lab):
    node = lab.one("repair", BROKEN, status=0, variables={"gpuherd_ignore": ["access.group"]})
    assert (node["verdict"], node["cuda"], node["changes"]) == ("warn", "fails", [])
    assert node["findings"][0]["waived"]


def test_only_repairs_nothing_else(lab):
    node = lab.one("repair", BROKEN, "--only", "toolkit.link", status=1)
    assert (ids(node), node["changes"]) == (["access.group"], [])


def test_a_node_without_a_gpu_can_be_declared(lab):
    assert lab.one("check", NO_GPU, "-e", "gpuherd_node_type=head", status=0)["verdict"] == "ok"
    assert lab.one("check", NO_GPU, "-e", "gpuherd_node_type=gpu", status=1)["cuda"] == "fails"


def test_a_sudo_password_can_be_asked_for(lab):
    assert lab.one("check", NO_SUDO, "-K", stdin=f"{PASSWORD}\n", status=0)["verdict"] == "ok"
    wrong = lab.one("check", NO_SUDO, "-K", stdin="wrong-password\n", status=3)
    assert "sudo" in wrong["findings"][0]["summary"]
    assert "wrong-password" not in json.dumps(wrong)


def test_a_sudo_password_can_come_from_a_vault(lab, tmp_path):
    secrets, key = tmp_path / "secrets.yml", tmp_path / "key"
    secrets.write_text(f"ansible_become_password: !unsafe '{PASSWORD}'\n")
    key.write_text("vault key\n")
    succeed(BIN / "ansible-vault", "encrypt", secrets, "--vault-password-file", key)
    node = lab.one("check", NO_SUDO, "-e", f"@{secrets}", "-J", stdin="vault key\n", status=0)
    assert node["verdict"] == "ok"


def test_without_root_the_connecting_user_is_checked(lab):
    alone = {"gpuherd_users": [], "gpuherd_parts": {"env": "skip"}}
    node = lab.one("check", NO_SUDO, status=0, variables=alone)
    assert [(user["name"], user["cuda"]) for user in node["users"]] == [("ubuntu", "works")]
    assert any("Without root" in note for note in node["notes"])


def test_check_makes_one_module_call_on_each_node(lab):
    count = "journalctl --sync; journalctl -t sudo | grep -c COMMAND= || :"
    before = int(lab.shell(HEALTHY, count))
    result = lab.playbook("playbooks/check.yml", "-l", HEALTHY, "-vvv")
    assert result.returncode == 0
    assert result.stdout.count("Using module file") == 1
    assert int(lab.shell(HEALTHY, count)) == before + 1
