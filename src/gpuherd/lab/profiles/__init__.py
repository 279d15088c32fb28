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
    own: dict[str, Any] = yaml.safe_load((FOLDER / f"{name}.yml").read_text())
    return _merged(load(own["like"]) if "like" in own else {"debian": "bookworm"}, own)


def _merged(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _merged(base[key], value) if isinstance(value, dict) and key in base else value
        for key, value in own.items()
    }


def family(name: str) -> str:
    return str(load(name).get("like", name))


def suite(name: str) -> str:
    return str(load(name)["debian"])
