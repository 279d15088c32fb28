"""The machines that the lab can stand in for, one data file each."""

from pathlib import Path
from typing import Any

import yaml

from gpuherd.errors import InputError

FOLDER = Path(__file__).parent
DEFAULT = "tk1"


def names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yml"))


def load(name: str) -> dict[str, Any]:
    if name not in names():
        raise InputError(f"unknown lab profile {name!r}: choose from {', '.join(names())}")
    profile: dict[str, Any] = yaml.safe_load((FOLDER / f"{name}.yml").read_text())
    return profile
