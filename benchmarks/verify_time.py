"""Times verify on the running lab, against a bare mpirun and one Ansible ping.

gpuherd lab up --nodes 25 && python benchmarks/verify_time.py
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

from gpuherd.lab.access import JOB_USER
from gpuherd.lab.cluster import Lab

RUNS = 5
MOST_TIMES_SLOWER = 3


def seconds(command: list[str | Path]) -> float:
    start = time.monotonic()
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, capture_output=True)
    return time.monotonic() - start


def main() -> int:
    lab, programs = Lab(), Path(sys.executable).parent
    first = next(iter(lab.nodes()))
    ssh: list[str | Path] = [lab.folder / "ssh", "-F", lab.ssh_config, f"{JOB_USER}@{first}"]
    # verify makes new connections each time, so the ping must too.
    new_connections = '{"ansible_ssh_args": "-o ControlMaster=no"}'
    commands: dict[str, list[str | Path]] = {
        "mpirun hostname": [*ssh, "mpirun --hostfile ~/hostfile hostname"],
        "ansible -m ping": [
            *(programs / "ansible", "all", "-i", lab.inventory),
            *("-m", "ping", "-f", "25", "-e", new_connections),
        ],
        "gpuherd verify": [programs / "gpuherd", "verify", "-i", lab.inventory, "-f", "25"],
    }
    seconds(commands["gpuherd verify"])
    runs = [{name: seconds(command) for name, command in commands.items()} for _ in range(RUNS)]
    median = {name: statistics.median(run[name] for run in runs) for name in commands}
    print(f"{len(lab.nodes())} nodes, median (least to most) of {RUNS} runs:")
    for name in commands:
        times = [run[name] for run in runs]
        print(f"  {name:16} {median[name]:5.1f} s ({min(times):.1f} to {max(times):.1f})")
    ratio = median["gpuherd verify"] / (median["mpirun hostname"] + median["ansible -m ping"])
    print(
        f"verify takes {ratio:.1f} times the other two together; the limit is {MOST_TIMES_SLOWER}."
    )
    return int(ratio > MOST_TIMES_SLOWER)


if __name__ == "__main__":
    sys.exit(main())
