#!/opt/gpuherd-lab/python -IS
"""The few options of nvidia-smi that concern compute modes, on the lab driver's own files."""

import argparse
import json
import os
import sys
from pathlib import Path

MODES = {"DEFAULT": "0", "PROHIBITED": "2", "EXCLUSIVE_PROCESS": "3"}
NO_PERMISSION, NOT_FOUND, DRIVER_NOT_LOADED = 4, 6, 9


def holders(mode_file: Path) -> list[str]:
    status = mode_file.stat()
    key = f"{os.major(status.st_dev):02x}:{os.minor(status.st_dev):02x}:{status.st_ino}"
    locks = [line.split() for line in Path("/proc/locks").read_text().splitlines()]
    return [words[4] for words in locks if words[5] == key]


def main() -> int:
    parser = argparse.ArgumentParser(prog="nvidia-smi")
    parser.add_argument("-L", "--list-gpus", action="store_true")
    parser.add_argument("-i", "--id")
    parser.add_argument("-c", "--compute-mode", choices=[*MODES, *MODES.values()])
    parser.add_argument("-pm", "--persistence-mode")
    parser.add_argument("--query-compute-apps", choices=["pid"])
    parser.add_argument("--query-gpu", choices=["compute_mode"])
    parser.add_argument("--format")
    options = parser.parse_args()
    files = sorted(Path("/proc/driver/nvidia/gpus").glob("*/compute_mode"))
    chosen = [(n, file) for n, file in enumerate(files) if options.id in (None, str(n))]
    if not chosen:
        return NOT_FOUND if files else DRIVER_NOT_LOADED
    if (options.compute_mode or options.persistence_mode) and os.geteuid():
        return NO_PERMISSION
    name = json.loads(Path("/opt/gpuherd-lab/profile.json").read_text())["gpu"]["name"]
    for index, file in chosen:
        if options.compute_mode:
            file.write_text(MODES.get(options.compute_mode, options.compute_mode) + "\n")
        elif options.query_compute_apps:
            print("".join(f"{pid}\n" for pid in holders(file)), end="")
        elif options.query_gpu:
            print(next(key.title() for key in MODES if MODES[key] == file.read_text().strip()))
        elif not options.persistence_mode:
            print(f"GPU {index}: {name} (simulated)")
    return 0


if __name__ == "__main__":
    sys.exit(main())
