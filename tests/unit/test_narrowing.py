"""The search for a failed job's cause, against a model of what mpirun would print."""

from dataclasses import dataclass, field
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpuherd.diagnosis.causes import ID_OF_KIND
from gpuherd.verify.conductor import conduct
from gpuherd.verify.orders import Outcome
from tests.hardware.states import USER
from tests.unit.observations import probe_of, recorded
from tests.unit.sites import cluster, site

NAMES = [f"n{number}" for number in range(1, 8)]
SITE = site(cluster(len(NAMES)))


@dataclass
class Nodes:
    closed: set = field(default_factory=set)
    hung_gpu: str = ""
    says: dict = field(default_factory=dict)
    dead: str = ""
    without_mpi: str = ""
    always_fails: bool = False
    rounds: int = 0
    unswept: set = field(default_factory=set)
    symptoms: dict = field(default_factory=dict)

    def launch(self, name, order):
        hosts = [line.split()[0] for line in order["hostfile"].splitlines()]
        lines = [f"rank {rank} {len(hosts)} {host}" for rank, host in enumerate(hosts)]
        silent = [(a, b) for a, b in permutations(hosts, 2) if (b, a) in self.closed]
        if {self.dead, self.without_mpi} & {*hosts} or any(
            (host, name) in self.closed for host in hosts
        ):
            lines = []
        elif silent:
            lines += [f"silent {hosts.index(a)} {hosts.index(b)}" for a, b in silent]
        elif self.hung_gpu in hosts and "--no-gpu" not in order["arguments"]:
            lines.append(f"cuda {hosts.index(self.hung_gpu)}")
        elif not (self.always_fails and len(hosts) > 2):
            for rank, host in enumerate(hosts):
                lines += [
                    f"gpu {rank} 0 H200",
                    self.says.get(host, "kernel {} 0 passed").format(rank),
                ]
                lines.append(f"sum {rank} {sum(range(len(hosts) + 1))}")
            return Outcome(ending="exited", status=0, lines=lines)
        mark = f"{self.rounds} {hosts}"
        self.unswept |= {(host, mark) for host in hosts}
        return Outcome(ending="timeout", lines=lines, marks=[mark])

    def carry_out(self, name, order):
        if name == self.dead:
            return Outcome(ending="lost")
        if order["action"] == "launch":
            return self.launch(name, order)
        if order["action"] == "sweep":
            self.unswept -= {(name, mark) for mark in order["marks"]}
            return Outcome(ending="exited", status=0)
        ways = {"there": (name, order["peer"]), "back": (order["peer"], name)}
        lines = [f"{word} closed port 1" for word, way in ways.items() if way in self.closed]
        return Outcome(ending="exited", status=0, lines=lines)

    def verify(self, of=SITE):
        script, outcomes = conduct(of, "verify", bandwidth=False), None
        while True:
            try:
                orders = script.send(outcomes).orders
            except StopIteration as end:
                book = end.value
                break
            self.rounds += 1
            outcomes = {n: [self.carry_out(n, order) for order in own] for n, own in orders.items()}
        assert {host for host, _ in self.unswept} <= {self.dead}
        found = {name: [each.id for each in own] for name, own in book.findings.items() if own}
        self.symptoms = book.symptoms
        assert book.jobs[0].passed == (not found and not book.symptoms)
        return found


def test_a_healthy_cluster_takes_one_round():
    nodes = Nodes()
    assert (nodes.verify(), nodes.rounds) == ({}, 1)


@given(st.sets(st.sampled_from(NAMES), min_size=1, max_size=2))
def test_nodes_that_let_nothing_in_are_named(names):
    closed = {(peer, name) for name in names for peer in NAMES if peer != name}
    assert Nodes(closed).verify() == {name: ["mpi.blocked"] for name in names}


@pytest.mark.parametrize("name", NAMES)
def test_a_node_that_lets_nothing_out_is_named(name):
    nodes = Nodes({(name, peer) for peer in NAMES if peer != name})
    assert (nodes.verify(), nodes.rounds) == ({name: ["mpi.blocked"]}, 4)


@given(st.sampled_from(list(permutations(NAMES, 2))), st.booleans())
def test_any_closed_pair_is_named(pair, both_ways):
    closed = {pair, pair[::-1]} if both_ways else {pair}
    assert Nodes(closed).verify() == {name: ["mpi.blocked"] for name in pair}


@pytest.mark.parametrize(
    ("nodes", "name", "finding"),
    [
        (Nodes(hung_gpu="n3"), "n3", "cuda.hang"),
        (Nodes(dead="n1"), "n1", "node.unreachable"),
        (Nodes(says={"n2": "kernel {} 0 wrong"}), "n2", "cuda.wrong_result"),
        (Nodes(says={"n2": "error {} cuCtxCreate 2 out of memory"}), "n2", "cuda.unexplained"),
    ],
)
def test_one_nodes_own_fault_is_named(nodes, name, finding):
    assert nodes.verify() == {name: [finding]}


@pytest.mark.parametrize("has_health_result", [False, True])
def test_a_gpu_that_is_hidden_from_ssh_explains_its_rank(has_health_result):
    observations = cluster(3)
    seen, refused = observations["n2"], probe_of(recorded("h200/card_closed"))
    if has_health_result:
        result = {"probe": dict(probe_of(seen)), "is_current": True, "age_seconds": 5}
        seen["users"][0]["health"] = result
    probe_of(seen).update(error=refused["error"], devices=[], blocked=["/dev/nvidiactl"])
    nodes = Nodes(says={"n2": "error {} cuInit 100 no CUDA-capable device is detected"})
    found = nodes.verify(site(observations))
    assert nodes.rounds == 1
    if has_health_result:
        assert found == {"n2": ["access.restricted"]}
    else:
        assert (found, list(nodes.symptoms)) == ({}, [("n2", "access.restricted", USER)])


@pytest.mark.parametrize("kind", ID_OF_KIND)
def test_a_cause_that_the_check_proved_is_not_found_a_second_time(kind):
    observations = cluster(3)
    cause = {"kind": kind, "name": "it", "value": "1", "sources": []}
    observations["n2"]["users"][0].update(
        local_job={"result": "failed", "messages": ["it failed"]},
        mpi_experiment={"causes": [cause], "suspects": [], "is_finished": True},
    )
    nodes = Nodes(without_mpi="n2")
    assert nodes.verify(site(observations)) == {}
    assert list(nodes.symptoms) == [("n2", ID_OF_KIND[kind], USER)]


def test_a_failure_that_cannot_be_narrowed_down_is_no_pass():
    assert Nodes(always_fails=True).verify() == {name: ["mpi.unexplained"] for name in NAMES}
