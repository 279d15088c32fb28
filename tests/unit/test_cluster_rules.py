from typing import get_args

import pytest

from gpuherd.model.catalogue import Part
from gpuherd.plans import footprint
from gpuherd.plans.cluster import together
from gpuherd.plans.model import Plan
from gpuherd.plans.registry import CLUSTER_STEPS, plan
from gpuherd.policy.steps import LIST_STEPS, Step
from gpuherd.repair import pending
from gpuherd.util.errors import GpuherdError
from tests.hardware.states import USER
from tests.unit.observations import probe_of
from tests.unit.sites import PARTS, cluster, findings, key, member, site


def trust_of(seen):
    return probe_of(seen)["trust"]


def add_address(nodes, interface, address):
    for name, seen in nodes.items():
        entry = {"interface": interface, "address": address.format(name[1:])}
        seen["network"]["addresses"].insert(0, entry)


def planned(step, nodes, name="n1", **options):
    return plan(step, site(nodes, **options).nodes[name])


def test_a_joined_cluster_has_no_finding_and_needs_only_its_subnet():
    nodes = cluster(3)
    assert findings(site(nodes)) == {}
    assert [step for step in CLUSTER_STEPS if planned(step, nodes).changes] == [Step.NETWORK]


def test_with_mpi_skipped_nothing_of_it_is_reported():
    nodes = cluster(2)
    nodes["n2"]["identity"] = nodes["n1"]["identity"]
    assert findings(site(nodes, parts={"mpi": "skip", "toolkit": "skip"})) == {}


@pytest.mark.parametrize(
    ("settings", "found"),
    [
        ({}, [("mpi.interface", "fail", "auto")]),
        ({"btl_tcp_if_exclude": "lo"}, [("mpi.interface", "fail", "manual")]),
        ({"btl_tcp_if_include": "10.9.0.0/16"}, [("mpi.interface", "fail", "manual")]),
        ({"btl_tcp_if_exclude": "lo,docker0"}, None),
        ({"btl_tcp_if_include": "eth0"}, None),
    ],
)
def test_a_shared_address_counts_only_if_mpi_may_use_it(settings, found):
    nodes = cluster(2)
    add_address(nodes, "docker0", "172.17.0.1/16")
    nodes["n1"]["mpi"][0]["settings"]["site"] = settings
    assert findings(site(nodes)).get("n1") == found
    assert bool(planned(Step.NETWORK, nodes).blocks) == (not settings)


@pytest.mark.parametrize(
    ("declared", "subnet"), [("", "10.0.0.0/24"), ("10.5.0.0/16", "10.5.1.0/24")]
)
def test_the_subnet_is_the_default_routes_unless_declared(declared, subnet):
    nodes = cluster(3)
    add_address(nodes, "ib0", "10.5.1.{}/24")
    (block,) = planned(Step.NETWORK, nodes, mpi_network=declared).blocks
    assert f"btl_tcp_if_include = {subnet}\n" in block["block"]


def test_a_node_seen_alone_never_takes_its_usb_bridge_for_the_cluster():
    nodes = {"n1": cluster(3)["n1"]}
    add_address(nodes, "l4tbr0", "192.168.55.1/24")
    nodes["n1"]["network"]["default_interface"] = "l4tbr0"
    (block,) = planned(Step.NETWORK, nodes, unseen=["n2", "n3"]).blocks
    assert "10.0.0.0/24" in block["block"]


@pytest.mark.parametrize("step", [Step.NAMES, Step.TRUST, Step.HOSTFILE])
def test_an_unseen_node_stays_listed_and_one_that_left_the_inventory_does_not(step):
    nodes = cluster(3)
    del nodes["n3"]
    assert planned(step, nodes, unseen=["n3"]).changes == []
    result = planned(step, nodes)
    written = str([*(each["block"] for each in result.blocks), result.work])
    assert ("n2" in written, "n3" in written) == (True, False)


def test_a_forged_line_is_not_passed_on_to_other_nodes():
    nodes = cluster(3)
    del nodes["n3"]
    trust_of(nodes["n1"])["authorized_block"] = None
    trust_of(nodes["n2"])["authorized_block"] = f'command="reboot" {key("n3", "user")} # n3\n'
    (home,) = planned(Step.TRUST, nodes, unseen=["n3"]).work["homes"]
    assert "n3" not in home["authorized_keys"]


def test_a_key_that_the_user_limited_gets_no_second_line():
    nodes = cluster(2)
    trust_of(nodes["n1"]).update(authorized=[key("n2", "user")[-24:]], authorized_block=None)
    (home,) = planned(Step.TRUST, nodes).work["homes"]
    assert home["authorized_keys"] == f"{key('n1', 'user')} # n1\n"


def test_a_users_own_hostfile_is_left_alone():
    nodes = cluster(2)
    trust_of(nodes["n1"])["hostfile_block"] = None
    assert (planned(Step.HOSTFILE, nodes).changes, findings(site(nodes))) == ([], {})


def test_a_nodes_long_name_outlasts_its_move_off_loopback():
    nodes = cluster(2)
    network = nodes["n1"]["network"]
    network["resolved"]["n1"] = "127.0.1.1"
    network["loopback_lines"] = ["127.0.0.1 localhost n1 # mine", "127.0.1.1 n1.example.org n1"]
    assert findings(site(nodes)) == {"n1": [("mpi.hosts", "warn", "auto")]}
    result = planned(Step.NAMES, nodes)
    assert "10.0.0.1 n1.example.org n1 # n1\n" in result.blocks[0]["block"]
    assert [each["text"] for each in result.work["replacements"]] == [
        "127.0.0.1\tlocalhost # mine",
        "# 127.0.1.1 n1.example.org n1",
    ]


def test_a_hand_built_cluster_that_launches_from_one_node_gets_a_warning():
    nodes = cluster(3)
    for name, seen in nodes.items():
        trust_of(seen).update(authorized=[key("n1", "user")[-24:]], authorized_block=None)
        trust_of(seen)["keys"] *= name == "n1"
    assert findings(site(nodes)) == {n: [("mpi.ssh", "warn", "auto")] for n in ("n2", "n3")}
    nodes["n1"]["identity"]["has_other_logins"] = True
    assert findings(site(nodes)) == {}


def test_a_home_that_others_can_write_to_is_left_to_a_person():
    nodes = cluster(3)
    trust_of(nodes["n2"])["open_to_others"] = ["/home/user"]
    assert findings(site(nodes)) == {"n2": [("mpi.ssh", "fail", "manual")]}


@pytest.mark.parametrize(
    ("commands", "version", "severity"),
    [
        ("launcher compiler", "5.0.7", "fail"),
        ("launcher compiler", "4.1.4", "warn"),
        ("compiler", "5.0.7", "fail"),
    ],
)
def test_the_odd_mpi_is_named(commands, version, severity):
    nodes = cluster(3)
    for command in commands.split():
        probe_of(nodes["n1"])["mpi"][command]["version"] = version
    assert findings(site(nodes)) == {"n1": [("mpi.mismatch", severity, "manual")]}


def test_a_cloned_host_key_is_a_warning():
    nodes = cluster(2)
    nodes["n2"]["identity"]["host_keys"].append(key("n1", "host"))
    warning = [("cluster.duplicate_identity", "warn", "manual")]
    assert findings(site(nodes)) == {"n1": warning, "n2": warning}


def without_account(seen):
    seen["users"][0].update(account=None, probe=None)
    del seen["used_ids"]["users"][USER], seen["used_ids"]["groups"][USER]


def new_account(nodes, name, **user):
    users = [{"name": USER, "create": True} | user]
    (account,) = planned(Step.ACCOUNTS, nodes, name, users=users).work["accounts"]
    return account["uid"], account["gid"]


def test_a_new_account_has_the_same_ids_everywhere():
    nodes = cluster(2)
    without_account(nodes["n2"])
    assert new_account(nodes, "n2") == (1001, 1001)
    without_account(nodes["n1"])
    alone = new_account({"n1": nodes["n1"]}, "n1")
    assert new_account(nodes, "n2") == alone
    nodes["n2"]["used_ids"]["groups"]["docker"] = alone[0]
    assert new_account(nodes, "n1") == new_account(nodes, "n2") != alone


def test_a_declared_uid_never_takes_another_account_or_group():
    nodes = cluster(1)
    without_account(nodes["n1"])
    assert new_account(nodes, "n1", uid=101) == (101, None)
    with pytest.raises(GpuherdError, match="ubuntu has it"):
        new_account(nodes, "n1", uid=1000)


@pytest.mark.parametrize(
    ("kind", "interpreter", "found"),
    [
        ("32-bit x86", None, None),
        ("32-bit x86", "/lib/ld-linux.so.2", [("program.arch", "fail", "manual")]),
        ("64-bit AArch64", None, [("program.arch", "fail", "manual")]),
    ],
)
def test_a_32_bit_program_is_fine_where_it_has_its_loader(kind, interpreter, found):
    nodes = cluster(1)
    program = {"name": "a", "path": "/a", "state": "present", "node_kind": "64-bit x86-64"}
    probe_of(nodes["n1"])["programs"] = [
        program | {"kind": kind, "absent_interpreter": interpreter}
    ]
    assert findings(site(nodes)).get("n1") == found


def test_a_new_member_gives_its_peers_only_the_steps_of_joining():
    nodes = cluster(3)
    for name in ("n1", "n2"):
        nodes[name] = member(name, ["n1", "n2"])
        nodes[name]["network"]["resolved"]["n3"] = None
    own = site(nodes, parts=dict.fromkeys(set(get_args(Part)) - {"mpi"}, "check") | PARTS)
    reports = {name: own.report(name) for name in nodes}
    assert "mpi.hosts" in [each.id for each in reports["n1"].findings]
    assert pending.unproven(own, reports, forced=[])["n1"] <= set(CLUSTER_STEPS)


def test_the_lists_of_a_join_share_no_file_and_take_one_call():
    nodes = cluster(3)
    nodes["n1"] = member("n1", ["n1", "n2"])
    node = site(nodes).nodes["n1"]
    plans = {step: plan(step, node) for step in LIST_STEPS}
    paths = [path for step, own in plans.items() for path in footprint.of(step, own, node).paths]
    (write,) = together(list(plans.values()))["writes"]
    in_home = [f"~{write['user']}/{name}" for name in (".ssh/authorized_keys", "hostfile")]
    assert sorted(paths) == sorted([*(each["path"] for each in write["blocks"]), *in_home])
    assert "n3" in write["authorized_keys"] and "n3" in write["hostfile"]


def test_each_further_user_gets_a_call_for_their_home_alone():
    block = {"path": "/etc/hosts", "block": "a", "on_top": True}
    plans = [
        Plan(blocks=[block | {"current": None}], work={"homes": [{"user": "a", "hostfile": "1"}]}),
        Plan(work={"homes": [{"user": name, "authorized_keys": "2"} for name in "ba"]}),
    ]
    assert together(plans)["writes"] == [
        {"user": "a", "hostfile": "1", "authorized_keys": "2", "blocks": [block]},
        {"user": "b", "authorized_keys": "2"},
    ]
    assert together([Plan(), Plan()]) == {"writes": [], "removals": []}
