"""Joins, verifies, provisions, drifts and repairs one cluster at two sizes, and compares the costs.

python -m benchmarks.cluster_scale [--nodes 25 250] [--against REVISION] [--join-only]
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.watching import Watched, check_out, watch
from gpuherd.lab import breakages, podman

GPUHERD = [sys.executable, "-m", "gpuherd"]
# Of every 25 nodes, three are broken and one is stopped.
FAULTS = ("access.group", "access.device_mode", "driver.libcuda_missing", "node.unreachable")
NODES_FOR_EACH_FROZEN = 50
MOST_GROWTH, MOST_MEGABYTES, MOST_OF_OLD_JOIN = 1.3, 1000, 0.5
SIZE = "saved check"
program = import_module("tests.lab.program")


class Bench:
    def __init__(self, folder: Path) -> None:
        self.lab, self.folder = import_module("tests.lab.cluster").Cluster("scale"), folder
        self.environment = os.environ | {"GPUHERD_LAB": self.lab.name}
        self.costs: dict[str, float] = {}
        self.megabytes = 0.0

    def _note(self, name: str, seconds: float, run: Watched) -> None:
        self.costs[name], self.megabytes = seconds, max(self.megabytes, run.megabytes)
        print(f"  {name:16} {seconds:7.1f} s {run.megabytes:5.0f} MB", flush=True)

    def join(self, count: int, source: Path | None = None) -> None:
        """With this checkout, or with the one in `source`."""
        self.lab.down()
        environment = self.environment | ({"PYTHONPATH": str(source / "src")} if source else {})
        run = watch([*GPUHERD, "lab", "up", f"--nodes={count}"], environment=environment)
        self._note("join", run.seconds - run.require(0).time_of("Joining the nodes"), run)

    def run(
        self, name: str, *command: str, on_line: Callable[[str], None] = lambda _: None
    ) -> dict[str, Any]:
        file = self.folder / "report.json"
        options = [f"--inventory={self.lab.inventory}", "-f25", "--format=json", f"--output={file}"]
        run = watch([*GPUHERD, *command, *options], on_line).require(0, 3)
        self._note(name, run.seconds, run)
        return dict(json.loads(file.read_text())["nodes"])

    def healthy(self, name: str, *command: str) -> None:
        nodes = self.run(name, *command)
        _expect(name, nodes, dict.fromkeys(nodes, "ok"), lambda node: node["verdict"])
        _expect(name, nodes, {each: [] for each in nodes}, lambda node: node["changes"])

    def spoil(self, fault_of: dict[str, str]) -> None:
        for node, fault in fault_of.items():
            if fault != "node.unreachable":
                program.install_plain(self.lab, node)
            breakages.apply(self.lab, node, fault)
        self.expect_plain_program(fault_of, works=False)

    def expect_plain_program(self, fault_of: dict[str, str], works: bool) -> None:
        broken = [node for node, fault in fault_of.items() if fault != "node.unreachable"]
        if wrong := [node for node in broken if program.plain_works(self.lab, node) != works]:
            raise SystemExit(f"a plain program {'fails' if works else 'works'} on {wrong}")

    def repair(self, name: str, fault_of: dict[str, str], frozen: list[str]) -> None:
        """Those in `frozen` are broken too, and freeze when the first role begins."""
        to_freeze = [self.lab.container(node) for node in frozen]

        def freeze(line: str) -> None:
            if to_freeze and line.startswith("gpu_"):
                podman.run("pause", *to_freeze)
                to_freeze.clear()

        nodes = self.run(name, "repair", on_line=freeze)
        lost = {*frozen, *(node for node in fault_of if fault_of[node] == "node.unreachable")}
        verdicts = {node: "unknown" if node in lost else "ok" for node in nodes}
        _expect(name, nodes, verdicts, lambda node: node["verdict"])
        causes = {node: [fault_of[node]] if node in fault_of else [] for node in nodes}
        _expect(name, nodes, causes, lambda node: [e["id"] for e in node["findings_before"]])
        untouched = {node: False for node in nodes if node not in fault_of}
        _expect(name, nodes, untouched, lambda node: bool(node["changes"]))
        self.expect_plain_program({n: f for n, f in fault_of.items() if n not in lost}, works=True)


def _expect(name: str, nodes: dict[str, Any], wanted: dict[str, Any], of: Any) -> None:
    if wrong := {node: of(nodes[node]) for node in wanted if of(nodes[node]) != wanted[node]}:
        print(json.dumps(nodes[next(iter(wrong))]["findings"], indent=1), file=sys.stderr)
        raise SystemExit(f"{name} is wrong: {wrong}")


def _repairs(bench: Bench, with_frozen: bool) -> None:
    names = list(bench.lab.nodes())
    fault_of = {n: FAULTS[place % 25] for place, n in enumerate(names) if place % 25 < len(FAULTS)}
    bench.spoil(fault_of)
    bench.repair("repair", fault_of, [])
    if with_frozen:
        # A run of its own, since the wait for them is no cost for each node.
        frozen = dict.fromkeys(names[len(FAULTS) :: NODES_FOR_EACH_FROZEN], "access.group")
        bench.spoil({n: f for n, f in fault_of.items() if f != "node.unreachable"} | frozen)
        try:
            bench.repair("with frozen nodes", fault_of | frozen, list(frozen))
        finally:
            watch(podman.command("unpause", *map(bench.lab.container, frozen)))


def measure(count: int, folder: Path, with_frozen: bool) -> Bench:
    print(f"{count} nodes", flush=True)
    bench, state, saved = Bench(folder), f"--state-dir={folder}/{count}", folder / "saved.json"
    try:
        bench.join(count)
        bench.healthy("verify", "verify")
        bench.healthy("provision", "provision")
        bench.healthy("first drift", "drift", "--accept", state, f"-egpuherd_save_file={saved}")
        bench.healthy("drift", "drift", state)
        bench.costs[SIZE] = saved.stat().st_size
        print(f"  {SIZE:16} {bench.costs[SIZE] / 1e6:7.2f} MB", flush=True)
        _repairs(bench, with_frozen)
    finally:
        bench.lab.down()
    return bench


def measure_join(count: int, folder: Path, revision: str | None = None) -> Bench:
    print(f"{count} nodes at {revision or 'this checkout'}", flush=True)
    bench = Bench(folder)
    if revision:
        check_out(revision, folder / "old")
    try:
        bench.join(count, folder / "old" if revision else None)
    finally:
        bench.lab.down()
    return bench


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--nodes", nargs=2, type=int, default=[25, 250])
    parser.add_argument("--against", metavar="REVISION")
    parser.add_argument("--join-only", action="store_true")
    options = parser.parse_args()
    few, many = options.nodes
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.join_only:
            small, large = measure_join(few, folder), measure_join(many, folder)
        else:
            small, large = measure(few, folder, False), measure(many, folder, True)
        growth = {e: large.costs[e] / many / (cost / few) for e, cost in small.costs.items()}
        print("Growth for each node:", ", ".join(f"{e} {own:.2f}" for e, own in growth.items()))
        missed = [each for each, own in growth.items() if own > MOST_GROWTH]
        missed += ["memory"] * (large.megabytes > MOST_MEGABYTES)
        if options.against:
            share = large.costs["join"] / measure_join(many, folder, options.against).costs["join"]
            print(f"The join takes {share:.2f} of its time at {options.against}.")
            missed += [f"join beside {options.against}"] * (share > MOST_OF_OLD_JOIN)
    print(f"Over its limit: {', '.join(missed) or 'none'}.")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
