"""What the job user finds over a new, real SSH connection. No gpuherd code runs on the node."""

import pytest
import testinfra

from gpuherd.lab import profiles
from gpuherd.lab.cluster import Lab

LAB = Lab()
START_CUDA = (
    "import pycuda.driver as cuda; cuda.init(); gpu = cuda.Device(0);"
    " gpu.make_context().detach(); print(gpu.name())"
)
SHELLS = {"command": "{}", "login": "bash -lc '{}'", "interactive": "bash -ic '{}'"}


@pytest.fixture(params=LAB.nodes())
def node(request):
    return request.param


@pytest.fixture
def profile(node):
    return profiles.load(LAB.nodes()[node])


@pytest.fixture
def job_user(node):
    address = f"ssh://mpinode@{node}?controlpersist=0"
    return testinfra.get_host(address, ssh_config=str(LAB.ssh_config))


def test_pycuda_opens_the_gpu(job_user, profile):
    name = job_user.check_output("/opt/gpuherd/pycuda/bin/python -c %s", START_CUDA)
    assert name == profile["gpu"]["name"]


def test_the_user_has_no_group_beyond_the_gpu(job_user):
    assert job_user.user().name == "mpinode"
    assert set(job_user.user().groups) <= {"mpinode", "video"}


def test_no_jetson_device_is_open_to_all(job_user):
    assert job_user.check_output("find /dev -name 'nv[mh]*' -perm /006") == ""


def test_the_toolkit_fits_the_node(job_user, profile):
    version = profile["toolkit"]["version"]
    assert f"release {version}," in job_user.check_output("nvcc --version")
    assert job_user.file("/usr/local/cuda").linked_to == f"/usr/local/cuda-{version}"


def test_a_plain_mpirun_reaches_every_node(job_user):
    hosts = job_user.check_output("mpirun --hostfile ~/hostfile hostname").split()
    assert sorted(hosts) == list(LAB.nodes())


@pytest.mark.parametrize("shell", SHELLS)
def test_every_kind_of_shell_has_the_toolkit_once(job_user, shell):
    path = job_user.check_output(SHELLS[shell].format("printenv PATH")).split(":")
    assert path.count("/usr/local/cuda/bin") == 1
