"""Which of the rules' findings stand once an experiment has named a cause."""

import pytest

from tests.hardware.states import CUDA_ONLY, USER
from tests.unit.observations import probe_of
from tests.unit.variants import changed, error, fail, found, refused, report, warn, with_user

ROOT = "/usr/local/cuda"
FAILED_JOB = {"result": "failed", "messages": ["plm_rsh_agent: no"]}
RUNTIME_FAILS = {"has_runtime": True, "runtime_error": error(999, "cudaFree")}
TOOLKIT = {"mpi": "skip", "pycuda": "skip"}
MPI = CUDA_ONLY | {"mpi": "check"}
NO_LIBCUDA = refused(error=error(None, "dlopen", "libcuda.so.1: failed to map segment"))


def cause(kind, name, value="1"):
    return {"kind": kind, "name": name, "value": value, "sources": []}


def suspect(path):
    return {"path": path, "state": "is empty", "package": None}


LIMIT = cause("limit", "as")


def of_cuda(seen, *causes, suspects=()):
    experiment = {"causes": list(causes), "suspects": list(suspects), "is_finished": True}
    return changed(seen, user={"cuda_experiment": experiment})


def of_mpi(seen, *causes, suspects=()):
    experiment = {"causes": list(causes), "suspects": list(suspects), "is_finished": True}
    return changed(seen, user={"local_job": FAILED_JOB, "mpi_experiment": experiment})


@pytest.mark.parametrize(
    ("kind", "id"),
    [
        ("variable", "env.variable"),
        ("entry", "env.variable"),
        ("group", "env.group"),
        ("folder", "env.folder"),
        ("setting", "file.setting"),
    ],
)
def test_a_cause_is_the_users_and_is_left_to_a_person(kind, id):
    seen = of_cuda(changed(probe=refused(999)), cause(kind, "X"))
    assert found(seen) == [fail(id, user=USER)]
    assert report(seen).findings[0].topic == "cuda"


def test_an_experiment_that_finds_nothing_clears_nothing():
    assert found(of_cuda(changed(probe=refused(999)))) == [fail("cuda.unexplained", user=USER)]
    assert found(of_mpi(changed()), parts=MPI) == [fail("mpi.unexplained", user=USER)]


def test_a_cause_of_a_failed_job_fails_the_launch_and_not_cuda():
    no_ssh = changed()
    no_ssh["users"][0]["probe"]["session"]["commands"]["ssh"] = None
    for seen, id in (
        (of_mpi(no_ssh, LIMIT), "env.limit"),
        (of_mpi(changed(), suspects=[suspect("/lib/libmpi.so.40")]), "file.damaged"),
    ):
        own = report(seen, parts=MPI)
        assert (found(seen, parts=MPI), own.cuda) == ([fail(id, user=USER)], "works")
        assert own.findings[0].topic == "launch"


def test_one_limit_that_stops_cuda_and_mpi_is_one_finding():
    seen = of_cuda(changed(probe=refused(2)), LIMIT)
    assert found(of_mpi(seen, LIMIT), parts=MPI) == [fail("env.limit", user=USER)]
    assert len(found(of_mpi(seen, cause("limit", "nproc")), parts=MPI)) == 2


def test_a_rule_that_names_the_same_variable_stands_and_is_not_doubled():
    visible = cause("variable", "CUDA_VISIBLE_DEVICES", "")
    named = fail("env.visible_devices", user=USER)
    assert found(of_cuda(changed("visible_empty"), visible)) == [named]
    both = of_cuda(changed("visible_empty"), visible, LIMIT)
    assert found(both) == [named, fail("env.limit", user=USER)]


def test_one_users_cause_clears_nothing_of_anothers_or_of_another_subject():
    own = of_cuda(changed(probe=refused(2), clock_offset=999), LIMIT)
    assert set(found(with_user(own, changed("visible_empty")))) == {
        fail("env.limit", user=USER),
        fail("env.visible_devices", user="bo"),
        warn("node.clock"),
    }
    assert fail("mpi.missing") in found(changed(own, mpi=[]), parts=MPI)
    assert fail("env.missing", "auto", USER) in found(own, parts=TOOLKIT)
    assert fail("gpu.missing") in found(own, gpu_count=2)


def test_a_nodes_fault_stands_while_a_user_has_no_cause_of_their_own():
    limited, plain = of_cuda(changed(probe=NO_LIBCUDA), LIMIT), changed(probe=NO_LIBCUDA)
    expected = [fail("driver.libcuda_missing"), fail("env.limit", user=USER)]
    assert found(with_user(limited, plain)) == expected


@pytest.mark.parametrize(
    ("path", "id"),
    [
        ("/sys/firmware", "mpi.unexplained"),
        ("/", "mpi.unexplained"),
        ("/lib/plm_rsh.so", "file.damaged"),
    ],
)
def test_an_experiment_that_ran_out_of_time_blames_only_what_the_error_names(path, id):
    seen = of_mpi(changed(), suspects=[suspect(path)])
    seen["users"][0]["mpi_experiment"]["is_finished"] = False
    assert found(seen, parts=MPI) == [fail(id, user=USER)]
    assert f"{path} is empty" in report(seen, parts=MPI).findings[0].evidence


def test_a_suspect_file_takes_no_rules_finding_away():
    seen = of_cuda(changed("not_in_video"), suspects=[suspect("/lib/libdl.so.2")])
    assert found(seen, gpu_count=2) == [fail("gpu.missing"), fail("access.group", "auto", USER)]


@pytest.mark.parametrize(
    ("path", "id"),
    [
        ("/lib/libdl.so.2", "file.damaged"),
        (f"{ROOT}-13.0/lib64", "file.damaged"),
        ("/usr/local", "file.damaged"),
        ("/etc/passwd", "cuda.unexplained"),
    ],
)
def test_only_a_library_or_a_toolkits_folder_is_blamed_for_the_runtime(path, id):
    seen = of_cuda(changed(probe=RUNTIME_FAILS), suspects=[suspect(path)])
    assert found(seen, parts=TOOLKIT | {"env": "skip"}) == [fail(id, user=USER)]
    assert found(seen) == []


def test_exports_are_not_offered_where_they_could_not_cure_anything():
    exports, damaged = fail("env.missing", "auto", USER), [suspect(f"{ROOT}/lib64/libcudart.so")]
    assert found(of_cuda(changed(), suspects=damaged), parts=TOOLKIT) == [exports]
    paths = {"PATH": f"{ROOT}/bin", "LD_LIBRARY_PATH": f"{ROOT}/lib64"}
    seen = of_cuda(changed(session={"environment": paths}), suspects=damaged)
    assert found(seen, parts=TOOLKIT) == [fail("file.damaged", user=USER)]


def test_a_path_that_was_reset_is_a_cause_that_no_export_cures():
    parts, exports = {"pycuda": "skip"}, fail("env.missing", "auto", USER)
    seen = changed(probe=refused(999))
    assert found(of_cuda(seen, cause("entry", "PATH")), parts=parts) == [exports]
    reset = of_cuda(seen, cause("variable", "PATH"))
    assert found(reset, parts=parts) == [exports, fail("env.variable", user=USER)]


def test_a_users_own_toolkit_on_their_paths_is_not_exported_again():
    own = {"programs": "/opt/c/bin", "libraries": [], "is_moved": False, "is_given": True}
    seen = changed(session={"environment": {"PATH": "/opt/c/bin"}, "terminal_toolkit": own})
    seen = of_cuda(seen, suspects=[suspect("/opt/c/lib64/libcudart.so")])
    assert found(seen, parts=TOOLKIT) == [fail("file.damaged", user=USER)]


@pytest.mark.parametrize("suspects", [[], [suspect("/usr/lib/libmpi.so.40")]])
def test_waived_exports_do_not_hide_a_failed_job(suspects):
    seen = of_mpi(changed(), suspects=suspects)
    probe_of(seen)["session"]["commands"]["nvcc"] = None
    parts = {"pycuda": "skip", "mpi": "check"}
    assert fail("env.missing", "auto", USER) in found(seen, parts=parts)
    assert report(seen, parts=parts, ignore=["env.missing"]).verdict == "fail"


def test_beside_slurm_the_cause_of_a_failed_mpirun_is_one_warning():
    seen = of_mpi(changed(runs_slurmd=True), LIMIT)
    assert found(seen, parts=MPI) == [warn("env.limit", user=USER)]
