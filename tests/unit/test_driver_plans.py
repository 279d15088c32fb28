"""What is done to a driver, and what waits for an idle GPU, a reboot or a person."""

import pytest

from gpuherd.plans import footprint, jetson
from gpuherd.plans.driver import FIRST_FOLDER, FIRST_LOADER_FILE, LOADER_FILE
from gpuherd.plans.driver_install import BLOCK_FILE, PENDING_REBUILD, UPGRADES_FILE
from gpuherd.policy.steps import Step
from gpuherd.util.errors import GpuherdError
from tests.unit import machines
from tests.unit.variants import (
    BUSY,
    LIBCUDA,
    ORIN_NODES,
    after,
    as_node,
    changed,
    device_node,
    installed,
    is_idle,
    orin,
    planned,
    refused,
    text_of,
    written,
)

DRIVER_SCRIPT, MODE_SCRIPT = "/etc/gpuherd/driver.sh", "/etc/gpuherd/compute-mode.sh"
HEALTHY = changed(machine={"systemd": True})
UNLOADED = changed(HEALTHY, driver={"loaded": [], "on_disk": ["nvidia", "nvidia_uvm"]})
NO_MODULE = changed(machines.server(), loader=HEALTHY["loader"], server={"has_dkms_source": True})
NOUVEAU = changed(
    UNLOADED, machine={"pci_gpus": [{"address": "0000:00:06.0", "driver": "nouveau"}]}
)
FOLDER = LIBCUDA.rpartition("/")[0]
OFFER = {"libcuda_offers": [["libnvidia-compute-580", "580.178.04-1"]]}
MODES = [
    {"id": 0, "name": "MAXN", "gating": "0"},
    {"id": 1, "name": "15W", "gating": "252"},
    {"id": 2, "name": "50W", "gating": "0"},
]


def print_of(step, seen, **settings):
    return footprint.of(step, planned(step, seen, **settings), as_node(seen, **settings))


def test_a_module_is_loaded_now_and_at_boot():
    plan = planned(Step.DEVICES, UNLOADED)
    assert plan.commands == [[DRIVER_SCRIPT]]
    assert "'nvidia nvidia_uvm'" in text_of(plan, DRIVER_SCRIPT)
    assert [each["name"] for each in plan.units] == ["gpuherd-driver.service"]
    assert len(print_of(Step.DEVICES, UNLOADED).lasting) == 2


def test_a_module_that_the_site_or_secure_boot_forbids_is_not_loaded():
    line = {"file": "/etc/modprobe.d/site.conf", "words": ["install", "nvidia", "/bin/false"]}
    assert is_idle(planned(Step.DEVICES, changed(UNLOADED, driver={"modprobe_lines": [line]})))
    unsigned = changed(UNLOADED, server={"secure_boot": True, "is_signed": False})
    assert is_idle(planned(Step.DEVICES, unsigned))


def test_the_boot_script_is_kept_current_without_being_run():
    seen = after(planned(Step.DEVICES, UNLOADED), HEALTHY)
    assert is_idle(planned(Step.DEVICES, seen))
    seen["files"]["owned"][DRIVER_SCRIPT]["mode"] = 0o777
    plan = planned(Step.DEVICES, seen)
    assert (written(plan), plan.commands) == ({DRIVER_SCRIPT: "0755"}, [])


def test_only_what_stands_in_a_missing_nodes_place_is_removed_and_never_with_its_content():
    wrong = {"/dev/nvidia-uvm": "is a folder", "/dev/nvidia-modeset": "is a folder"}
    seen = changed("uvm_absent", wrong_nodes=wrong)
    plan = planned(Step.DEVICES, seen)
    assert plan.commands == [["rm", "--dir", "/dev/nvidia-uvm"], [DRIVER_SCRIPT]]
    assert len([line for line in plan.changes if "/dev/nvidia-uvm" in line]) == 2
    assert print_of(Step.DEVICES, changed("uvm_absent")).paths == [DRIVER_SCRIPT, "/dev/nvidia-uvm"]


def test_a_jetsons_node_is_made_closed_with_the_kernels_numbers_or_not_at_all():
    seen = orin(device_nodes=[device_node(ORIN_NODES[1])])
    assert is_idle(planned(Step.DEVICES, seen))
    seen["registered_nodes"] = {"/dev/nvmap": [10, 55]}
    plan = planned(Step.DEVICES, seen)
    assert plan.commands == [
        ["mkdir", "-p", "/dev"],
        ["mknod", "-m", "600", "/dev/nvmap", "c", "10", "55"],
    ]
    own = print_of(Step.DEVICES, seen)
    assert (plan.files, own.lasting, "/dev/nvmap" in own.paths) == ([], [], True)


def test_the_loader_is_told_only_of_a_folder_that_it_does_not_know():
    known = planned(Step.LOADER, changed(loader={"cached": {}}))
    assert (known.commands, known.files, len(known.changes)) == ([["ldconfig"]], [], 1)
    seen = changed(loader={"cached": {}, "folders": []})
    plan = planned(Step.LOADER, seen)
    assert (plan.commands, written(plan)) == ([["ldconfig"]], {LOADER_FILE: "0644"})
    assert text_of(plan, LOADER_FILE).splitlines()[-1] == FOLDER
    own = print_of(Step.LOADER, seen)
    assert own.paths == [LOADER_FILE, "/etc/ld.so.cache", f"{FOLDER}/libcuda.so.1"]
    assert (own.refresh, own.lasting) == (["ldconfig"], [])


def test_a_lost_libcuda_is_installed_only_in_the_running_drivers_version():
    seen = changed(loader={"cached": {}, "libcuda_files": []})
    assert is_idle(planned(Step.LOADER, seen))
    plan = planned(Step.LOADER, changed(seen, packages=OFFER))
    (only,) = plan.packages.transactions
    wanted = ["libnvidia-compute-580=580.178.04-1"]
    assert (only.install, only.reinstall, only.driver) == ([], wanted, "any")
    assert [line for line in plan.changes if wanted[0] in line]
    assert is_idle(planned(Step.LOADER, changed(seen, packages=OFFER, driver={"loaded": []})))


def test_the_drivers_libcuda_is_put_first_only_if_it_is_roots_own():
    stub = "/usr/local/cuda/lib64/stubs/libcuda.so"
    seen = changed(loader={"resolved": stub}, probe=refused(34, libcuda=stub))
    plan = planned(Step.LOADER, seen)
    assert text_of(plan, FIRST_LOADER_FILE).splitlines()[-1] == FIRST_FOLDER
    assert ["ln", "-sfn", f"{FOLDER}/libcuda.so.1", f"{FIRST_FOLDER}/libcuda.so.1"] in plan.commands
    own = print_of(Step.LOADER, seen)
    assert {FIRST_LOADER_FILE, FIRST_FOLDER, f"{FIRST_FOLDER}/libcuda.so.1"} <= set(own.paths)
    assert own.lasting == []
    seen["loader"]["libcuda_files"][0]["trusted"] = False
    assert is_idle(planned(Step.LOADER, seen))


@pytest.mark.parametrize(
    ("sections", "is_set", "waits"),
    [
        ({}, True, False),
        ({"user": {"probe": None}}, True, False),
        ({"gpus_in_use": BUSY}, False, True),
        ({"gpu": {"compute_mode": "exclusive_process"}}, False, False),
    ],
    ids=["idle", "mode not seen", "busy", "already set"],
)
def test_a_compute_mode_is_never_changed_under_a_job(sections, is_set, waits):
    seen = changed(HEALTHY, **sections)
    plan = planned(Step.COMPUTE_MODE, seen, gpu_driver_compute_mode="exclusive_process")
    assert (plan.commands, bool(plan.warnings)) == ([[MODE_SCRIPT]] * is_set, waits)
    assert "EXCLUSIVE_PROCESS" in text_of(plan, MODE_SCRIPT)
    assert [each["name"] for each in plan.units] == ["gpuherd-compute-mode.service"]


@pytest.mark.parametrize(
    ("kernel", "series", "follows"),
    [
        ("6.8.0-45-generic", {"generic-hwe-22.04": "6.8.0-47-generic"}, ["generic-hwe-22.04"]),
        ("6.8.0-1009-nvidia-64k", {"nvidia-64k": "6.8.0-1009-nvidia-64k"}, ["nvidia-64k"]),
        (
            "6.1.0-9-amd64",
            {"amd64-dbg": "6.1.0-9-amd64-dbg", "rt-amd64": "6.1.0-9-rt-amd64"},
            ["amd64"],
        ),
        ("6.6.1", {"generic": "6.8.0-45-generic", "odd": "6.6.1"}, []),
    ],
)
def test_headers_follow_the_series_that_brings_the_nodes_kernels(kernel, series, follows):
    seen = changed(NO_MODULE, machine={"kernel": kernel}, packages={"kernel_series": series})
    headers = [f"linux-headers-{each}" for each in (kernel, *follows)]
    assert installed(planned(Step.DRIVER, seen)) == [*headers, "dkms"]


def test_a_missing_module_is_built_for_the_running_kernel_and_no_driver_is_installed():
    plan = planned(Step.DRIVER, NO_MODULE)
    assert installed(plan) == [f"linux-headers-{machines.KERNEL}", "linux-headers-generic", "dkms"]
    assert [each.driver for each in plan.packages.transactions] == ["keep"]
    assert (plan.commands, plan.files) == ([["dkms", "autoinstall", "-k", machines.KERNEL]], [])
    assert print_of(Step.DRIVER, NO_MODULE).lasting == plan.changes
    assert is_idle(planned(Step.DRIVER, changed(NO_MODULE, server={"has_dkms_source": False})))
    assert is_idle(planned(Step.DRIVER, changed(HEALTHY, server={"has_dkms_source": True})))


def test_an_odd_kernel_name_reaches_no_command():
    with pytest.raises(GpuherdError, match="kernel"):
        planned(Step.DRIVER, changed(NO_MODULE, machine={"kernel": "6.8 --purge"}))


def test_no_module_is_built_that_secure_boot_would_reject():
    plan = planned(Step.DRIVER, changed(NO_MODULE, server={"secure_boot": True}))
    assert is_idle(plan) and plan.warnings
    assert planned(Step.DRIVER, changed(server={"secure_boot": True})).warnings == []


def test_a_driver_that_cannot_be_had_is_refused():
    with pytest.raises(GpuherdError, match="gentoo"):
        planned(Step.DRIVER, machines.server("gentoo 2.15"))
    with pytest.raises(GpuherdError, match="580"):
        planned(
            Step.DRIVER,
            changed(machines.server(gpu=machines.K80), server={"disk_version": "580.1"}),
        )


def test_a_new_driver_blocks_nouveau_and_loads_at_boot():
    plan = planned(Step.DRIVER, machines.server())
    assert {BLOCK_FILE: "0644", PENDING_REBUILD: "0755"}.items() <= written(plan).items()
    assert "'nvidia nvidia_uvm'" in text_of(plan, DRIVER_SCRIPT)
    assert plan.commands == [["sh", PENDING_REBUILD]]
    assert [each.driver for each in plan.packages.transactions] == ["replace", "replace"]
    assert "/boot" in print_of(Step.DRIVER, machines.server()).other_paths


def test_nouveau_is_blocked_only_where_nvidias_module_can_take_its_place():
    plan = planned(Step.DRIVER, NOUVEAU)
    assert {BLOCK_FILE, DRIVER_SCRIPT} <= written(plan).keys()
    assert (plan.commands, plan.packages) == ([["sh", PENDING_REBUILD]], None)
    assert is_idle(planned(Step.DRIVER, changed(NOUVEAU, driver={"on_disk": []})))


def test_boot_images_are_built_again_only_before_a_reboot():
    seen = after(planned(Step.DRIVER, NOUVEAU), NOUVEAU)
    del seen["files"]["owned"][PENDING_REBUILD]
    assert is_idle(planned(Step.DRIVER, seen))
    assert planned(Step.DRIVER, seen, is_drained=True).commands == [["sh", PENDING_REBUILD]]


def test_persistence_and_protection_come_unasked_only_with_a_driver_of_gpuherds():
    own = changed(HEALTHY, files={"owned": {BLOCK_FILE: {"content": "", "mode": 0o644}}})
    script = "/etc/gpuherd/persistence.sh"
    plan = planned(Step.SERVICES, own)
    assert {script, UPGRADES_FILE} <= written(plan).keys()
    assert plan.commands == [[script]]
    assert is_idle(planned(Step.SERVICES, after(plan, own)))
    assert planned(Step.SERVICES, own, is_drained=True).commands == []
    assert planned(Step.SERVICES, changed(own, driver=UNLOADED["driver"])).commands == []
    never = {"gpu_driver_persistence": "never", "gpu_driver_protection": "never"}
    assert is_idle(planned(Step.SERVICES, own, **never))
    for seen in (NO_MODULE, orin(driver={"loaded": ["nvidia"]})):
        assert is_idle(planned(Step.SERVICES, seen, gpu_driver_persistence="always"))


def test_dnf_locks_only_the_drivers_packages_that_are_loose():
    packages = dict.fromkeys(["nvidia-driver", "nvidia-driver-libs", "gcc"], "1")
    seen = changed(
        machine={"apt": False, "dnf": True},
        packages={"installed": packages, "held": ["nvidia-driver"]},
    )
    plan = planned(Step.SERVICES, seen, gpu_driver_protection="always")
    assert [each.lock for each in plan.packages.transactions] == [["nvidia-driver-libs"]]
    assert is_idle(planned(Step.SERVICES, seen))


def test_fabric_manager_is_started_only_on_a_loaded_driver_of_its_version():
    seen = changed(server={"switches": 4, "fabric_manager_version": "580.178.04"})
    start = ["systemctl", "enable", "--now", "nvidia-fabricmanager.service"]
    assert planned(Step.SERVICES, seen).commands == [start]
    assert is_idle(planned(Step.SERVICES, seen, is_drained=True))
    assert is_idle(planned(Step.SERVICES, changed(seen, server={"fabric_manager_version": "1"})))


def board(**sections):
    own = {"power_modes": MODES, "power_mode": 0, "has_clocks_tool": True}
    return orin(jetson=own, **sections)


def test_a_power_mode_is_set_only_on_an_idle_board_and_never_agrees_to_a_reboot():
    plan = planned(Step.JETSON, board(), jetson_power_mode="50W")
    assert (plan.commands, len(plan.changes)) == ([["sh", "-c", "nvpmodel -m 2 </dev/null"]], 1)
    for seen, mode in ((board(gpus_in_use=BUSY), "50W"), (board(), "15W")):
        plan = planned(Step.JETSON, seen, jetson_power_mode=mode)
        assert is_idle(plan) and plan.warnings
    plan = planned(Step.JETSON, board(), jetson_power_mode="15W", is_drained=True)
    assert is_idle(plan) and not plan.warnings


def test_only_a_gated_power_mode_that_is_not_waived_is_set_by_the_reboot():
    def command(mode, **settings):
        return jetson.reboot_command(as_node(board(), jetson_power_mode=mode, **settings))

    assert "nvpmodel -m 1" in command("15W")
    assert [command("MAXN"), command("50W"), command("15W", ignore=["gpu.power_mode"])] == [
        None
    ] * 3


def test_clocks_are_raised_once_and_again_after_a_new_power_mode():
    run = ["/etc/gpuherd/clocks.sh"]
    plan = planned(Step.JETSON, board(), jetson_clocks=True)
    assert plan.commands == [["jetson_clocks", "--store", "/var/lib/gpuherd/clocks-0.conf"], run]
    seen = after(plan, board())
    assert is_idle(planned(Step.JETSON, seen, jetson_clocks=True))
    again = planned(Step.JETSON, seen, jetson_clocks=True, jetson_power_mode="50W")
    assert again.commands[1:] == [run]
    assert is_idle(planned(Step.JETSON, HEALTHY, jetson_clocks=True))


@pytest.mark.parametrize(("l4t", "held"), [("21.8", ["xserver-xorg-core"]), ("23.1", [])])
def test_only_packages_that_can_spoil_a_board_are_held(l4t, held):
    packages = dict.fromkeys(["xserver-xorg-core", "vim"], "1")
    seen = changed(machines.jetson("tegra124", l4t), packages={"installed": packages})
    plan = planned(Step.JETSON, seen, jetson_hold_boot_packages=True)
    assert [name for command in plan.commands for name in command[2:]] == held


def test_a_setting_that_cannot_be_met_stops_the_plans_of_its_part():
    with pytest.raises(GpuherdError, match="jetson_power_mode"):
        planned(Step.JETSON, board(), jetson_power_mode="99W")


@pytest.mark.parametrize(
    ("system", "branch", "first", "manager"),
    [
        ("rocky 9.4", 580, "epel-release", "nvidia-fabricmanager"),
        ("rhel 9.4", 570, f"kernel-devel-{machines.KERNEL}", "nvidia-fabric-manager"),
    ],
)
def test_dnf_is_given_only_names_that_the_system_has(system, branch, first, manager):
    seen = changed(machines.server(system), server={"switches": 1})
    names = installed(planned(Step.DRIVER, seen, gpu_driver_branch=branch))
    assert (names[0], names[-1]) == (first, manager)


@pytest.mark.parametrize(
    ("name", "step", "seen", "settings"),
    [
        ("compute-mode", Step.COMPUTE_MODE, HEALTHY, {"gpu_driver_compute_mode": "default"}),
        ("persistence", Step.SERVICES, HEALTHY, {"gpu_driver_persistence": "always"}),
        ("access", Step.MODES, changed("card_closed", machine={"systemd": True}), {}),
    ],
)
def test_what_needs_the_driver_runs_after_it_at_boot(name, step, seen, settings):
    unit = text_of(planned(step, seen, **settings), f"/etc/systemd/system/gpuherd-{name}.service")
    assert "\nAfter=gpuherd-driver.service " in unit


def test_new_boot_images_cannot_be_taken_back():
    own = print_of(Step.DRIVER, NOUVEAU)
    assert (len(own.lasting), BLOCK_FILE in own.paths) == (1, True)
