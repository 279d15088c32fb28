"""site.yml skips only what the observation proves current."""

import json

import pytest

from gpuherd.policy.steps import PART_OF_ROLE
from tests.lab.cluster import started
from tests.support import ROOT

pytestmark = pytest.mark.slow
JETSON, SERVER = "tegra101", "tegra102"
ENGINE = "/usr/local/bin/podman"
NO_JOB = {"gpuherd_verify": False}
# A variable of each role, the node that it concerns, and what must come of it.
CHANGES = {
    "job_users": (
        {"gpuherd_users": ["mpinode", {"name": "ana", "create": True}]},
        JETSON,
        "create user ana",
    ),
    "gpu_driver": ({"gpu_driver_compute_mode": "exclusive_process"}, SERVER, "compute-mode.sh"),
    "jetson": ({"jetson_clocks": True}, JETSON, "clocks.sh"),
    "gpu_access": ({"gpu_access_users": ["daemon"]}, JETSON, "add daemon to group video"),
    "cuda_toolkit": ({"cuda_toolkit_extra_versions": ["12.6"]}, SERVER, "cuda-toolkit-12-6"),
    "mpi": ({"mpi_slots": 3}, SERVER, "write ~mpinode/hostfile"),
    "user_env": ({"user_env_variables": {"A": "1"}}, JETSON, "/etc/gpuherd/env/mpinode.sh"),
    "pycuda": ({"pycuda_version": "2021.1"}, SERVER, "install pycuda==2021.1"),
    "gpu_health": ({"gpuherd_health": True}, SERVER, "gpuherd-health"),
    "container_toolkit": ({"gpuherd_parts": {"containers": "manage"}}, SERVER, "gpuherd/cdi.sh"),
    "rcuda": ({"rcuda_mode": "server"}, SERVER, "role rcuda failed"),
    "cuda_samples": ({"gpuherd_samples": True}, SERVER, "role cuda_samples failed"),
}


@pytest.fixture(scope="module")
def lab():
    with started(2, "orin", "x86", joined=True) as lab:
        yield lab


def roles_run(output):
    return {role for role in PART_OF_ROLE if f"TASK [{role} : " in output}


def test_a_converged_cluster_gets_one_observation_and_no_role(lab):
    result = lab.playbook("site.yml", "-vvv", variables=NO_JOB)
    assert (result.returncode, roles_run(result.stdout)) == (0, set())
    assert result.stdout.count("Using module file") == len(lab.nodes())


def test_a_managed_file_that_was_edited_brings_its_role_back(lab):
    lab.shell(JETSON, "echo '# mine' >>/usr/local/bin/gpuherd-one-gpu")
    result = lab.playbook("site.yml", variables=NO_JOB)
    assert roles_run(result.stdout) == {"gpu_access"}
    assert "write /usr/local/bin/gpuherd-one-gpu" in result.stdout


def test_the_switch_runs_every_role(lab):
    result = lab.playbook("site.yml", "--check", "-l", JETSON, variables={"gpuherd_force": True})
    opt_in = {"jetson", "gpu_health", "rcuda", "cuda_samples", "container_toolkit"}
    assert roles_run(result.stdout) == set(PART_OF_ROLE) - opt_in


def test_the_variables_of_an_importing_play_count(lab, tmp_path):
    play = [{"import_playbook": str(ROOT / "site.yml"), "vars": CHANGES["user_env"][0]}]
    (tmp_path / "mine.yml").write_text(json.dumps(play))
    result = lab.playbook(tmp_path / "mine.yml", "--check", "-l", JETSON)
    assert "write /etc/gpuherd/env/mpinode.sh" in result.stdout


@pytest.fixture
def engine(lab):
    """A node with no engine gets no toolkit, and a dry run only looks for the program."""
    lab.shell(SERVER, f"ln -s /bin/true {ENGINE}")
    yield
    lab.shell(SERVER, f"rm {ENGINE}")


@pytest.mark.parametrize("role", PART_OF_ROLE)
def test_a_changed_variable_runs_its_role(lab, role, request):
    variables, node, sign = CHANGES[role]
    dry_run = [] if "failed" in sign else ["--check"]
    if role == "container_toolkit":
        request.getfixturevalue("engine")
    output = lab.playbook("site.yml", "-l", node, *dry_run, variables=variables | NO_JOB).stdout
    assert role in roles_run(output)
    assert sign in output
