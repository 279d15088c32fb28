"""Every breakage on a node of its own, through check, dry run, repair and a restart."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from gpuherd.lab.breakages import BREAKAGES
from tests.lab.cluster import started
from tests.support import ids

WARNINGS = """access.stale_session container.runtime node.disk node.clock gpu.hot gpu.power_mode
    pycuda.broken driver.no_ptx_compiler node.packages user.unlisted user.declared
    gpu.pcie gpu.throttled gpu.power_supply gpu.fan net.rdma""".split()
UNKNOWN = "node.unreachable node.python access.restricted".split()
AUTO = """user.missing access.group access.device_mode driver.not_loaded driver.nodes_missing
    driver.libcuda_missing driver.libcuda_shadowed driver.fabric_manager gpu.power_mode
    toolkit.missing toolkit.link env.missing pycuda.broken mpi.missing user.leftover
    user.declared""".split()
WITH_REBOOT = "driver.mismatch driver.foreign".split()
# Each group has a lab of its own. Only the first runs in `make test`.
GROUPS = {
    "common": """node.unreachable access.group access.device_mode env.missing env.visible
        driver.not_loaded driver.nodes_missing driver.libcuda_missing cuda.wrong""".split(),
    "occasional": """node.python user.missing user.shell access. driver.libcuda toolkit.missing
        toolkit.link mpi.missing cuda.crash cuda.unexplained pycuda.""".split(),
}
PROFILE_WITH = {"nvgpu": "nano", "nvpmodel": "nano", "l4t_packages": "nano"}
PROFILE_WITH |= {"server": "x86", "nvidia": "x86"}
# These lie between nodes: see test_cluster.py.
SHARED = (
    "cluster.",
    "rcuda.",
    "mpi.mismatch",
    "mpi.interface",
    "mpi.hosts",
    "mpi.ssh",
    "program.differs",
)


class Case(NamedTuple):
    profile: str
    fault: str | None

    @property
    def is_curable(self):
        return self.fault in AUTO + WITH_REBOOT or self == ("x86", "driver.no_module")

    @property
    def verdict(self):
        # On the Nano, only the kernel's package is left unfinished, and CUDA works.
        is_warning = self.fault in WARNINGS or self == ("nano", "driver.l4t_damaged")
        return "warn" if is_warning else "unknown" if self.fault in UNKNOWN else "fail"

    @property
    def group(self):
        if self.fault is None:
            return "common"
        fitting = (name for name, own in GROUPS.items() if self.fault.startswith(tuple(own)))
        return "rare" if self.profile == "nano" else next(fitting, "rare")


# A fault that is the same on every profile is made on the TK1 alone.
CASES = [
    Case(PROFILE_WITH.get(each.trait, "tk1"), each.id)
    for each in BREAKAGES
    if each.shown_by == "check" and not each.id.startswith(SHARED)
]
CASES += [Case("tk1", "node.unreachable"), Case("x86", "toolkit.missing")]
CASES += [Case("tk1", None), Case("x86", None)]
CASES.sort(key=lambda case: case.group)
RUNNING = [case for case in CASES if case.fault != "node.unreachable"]
CURABLE = [case for case in CASES if case.is_curable]


def each_of(cases):
    marks = {"common": [], "occasional": [pytest.mark.slow], "rare": [pytest.mark.slow]}
    given = [
        pytest.param(each.group, each, id="{}-{}".format(*each), marks=marks[each.group])
        for each in cases
    ]
    return pytest.mark.parametrize(("story", "case"), given, indirect=["story"], scope="module")


@pytest.fixture(scope="module")
def stories():
    return {}


@pytest.fixture(scope="module")
def story(request, stories):
    """A group's lab runs once, for the selected tests, and is down before its results are read."""
    if request.param not in stories:
        stories[request.param] = None
        chosen = [each for each in request.session.items if each.module is request.module]
        wanted = {each.callspec.params["case"] for each in chosen}
        is_slow = any(each.get_closest_marker("slow") for each in chosen)
        cases = [each for each in CASES if each.group == request.param and each in wanted]
        stories[request.param] = tell(cases, is_slow)
    assert stories[request.param], "its lab has failed already"
    return stories[request.param]


def tell(cases, is_slow):
    node_of = {case: f"tegra{101 + n}" for n, case in enumerate(cases)}
    running, curable = ([case for case in cases if case in kind] for kind in (RUNNING, CURABLE))
    with started(len(cases), *(case.profile for case in cases)) as lab:
        pool, seen = ThreadPoolExecutor(4), SimpleNamespace()

        def snapshots():
            taken = pool.map(lab.snapshot, map(node_of.get, running))
            return dict(zip(running, taken, strict=True))

        def report(*command, left=cases):
            """`left` are the cases that are still at fault afterwards."""
            verdicts = {case.verdict for case in left if case.fault}
            status = 1 if "fail" in verdicts else 3 if "unknown" in verdicts else 0
            variables = {"gpuherd_allow_reboot": True, "gpuherd_reboot_batch": 9}
            # Each node is a cluster, and the jobs of so many take minutes.
            variables["gpuherd_verify"] = is_slow
            nodes = lab.report(*command, status=status, variables=variables, timeout=2400)
            return {case: nodes.get(node) for case, node in node_of.items()}

        # Dozens of nodes share the host's cores, and their experiments run at the same time.
        lab.declare("all", **lab.declared("all"), gpuherd_probe_timeout=180)
        if hanging := node_of.get(Case("tk1", "cuda.hang")):
            lab.declare(hanging, gpuherd_probe_timeout=20)
        broken = [case for case in cases if case.fault]
        list(pool.map(lambda case: lab.make_fault(node_of[case], case.fault), broken))
        seen.broken = snapshots()
        seen.check = report("check")
        seen.dry_run = report("repair", "--dry-run")
        seen.after_dry_run = snapshots()
        seen.repair = report("repair", left=[case for case in cases if case not in curable])
        seen.after_repair = snapshots()
        if is_slow and curable:
            list(pool.map(lab.restart, map(node_of.get, curable)))
            seen.restarted = report("repair", "-l", ",".join(map(node_of.get, curable)), left=[])
    return seen


@each_of(CASES)
def test_check_names_the_cause_and_nothing_else(story, case):
    assert ids(story.check[case]) == ([case.fault] if case.fault else [])
    assert story.check[case]["verdict"] == (case.verdict if case.fault else "ok")
    for finding in story.check[case]["findings"]:
        assert finding["evidence"] and finding["advice"]
        assert (finding["fix"] == "manual") == (not case.is_curable)


@each_of(RUNNING)
def test_check_and_dry_run_change_nothing(story, case):
    assert story.after_dry_run[case] == story.broken[case]


@each_of(CURABLE)
def test_repair_makes_cuda_work_as_the_dry_run_said(story, case):
    repaired = story.repair[case]
    assert (repaired["verdict"], repaired["cuda"]) == ("ok", "works")
    assert repaired["devices"][0]["kernel"] == "passed"
    assert story.dry_run[case]["changes"][0] == repaired["changes"][0]
    assert ("reboot" in repaired["changes"]) == (case.fault in WITH_REBOOT)
    assert ("reboot" in story.dry_run[case]["changes"]) == (case.fault in WITH_REBOOT)


@each_of([case for case in CASES if not case.is_curable])
def test_repair_leaves_the_other_nodes_untouched(story, case):
    assert ids(story.repair[case]) == ids(story.check[case])
    assert story.repair[case]["changes"] == []
    assert story.after_repair.get(case) == story.broken.get(case)


@each_of(CURABLE)
@pytest.mark.slow
def test_the_cure_outlasts_a_restart(story, case):
    assert story.restarted[case]["findings_before"] == []
    assert story.restarted[case]["changes"] == []


@each_of([Case("tk1", "pycuda.broken")])
def test_a_damaged_pycuda_falls_back_on_ctypes(story, case):
    assert (story.check[case]["cuda"], story.check[case]["users"][0]["backend"]) == (
        "works",
        "ctypes",
    )
