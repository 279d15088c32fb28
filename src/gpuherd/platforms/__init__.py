"""What each kind of machine needs, read from platforms.yml."""

from functools import cache
from pathlib import Path
from typing import Literal

import yaml
from pydantic import BaseModel

from gpuherd.observation import Observation
from gpuherd.text import version_key


class Need(BaseModel):
    path: str
    access: Literal["r", "rw"] = "rw"
    group: str = "video"
    optional: bool = False

    @property
    def bits(self) -> int:
        return 0o6 if self.access == "rw" else 0o4


class Family(BaseModel):
    name: str
    since_soc: int | None = None
    since_l4t: int = 0
    modules: list[str]
    needs: list[Need]


class Platforms(BaseModel):
    families: list[Family]
    toolkit_since_l4t: dict[str, str]
    toolkit_since_driver: dict[str, str]


@cache
def _platforms() -> Platforms:
    text = Path(__file__).with_name("platforms.yml").read_text()
    return Platforms.model_validate(yaml.safe_load(text))


def l4t_release(seen: Observation) -> str | None:
    core_package = seen.packages.installed.get("nvidia-l4t-core")
    return seen.machine.l4t or (core_package and core_package.split("-")[0])


def is_jetson(seen: Observation) -> bool:
    return bool(seen.machine.soc or l4t_release(seen))


def family(seen: Observation) -> Family:
    discrete, *jetsons = _platforms().families
    if not is_jetson(seen):
        return discrete
    soc, release = version_key(seen.machine.soc), version_key(l4t_release(seen))
    # Where one of the two is unknown, the other decides.
    fitting = [
        each
        for each in jetsons
        if (not soc or soc[0] >= (each.since_soc or 0))
        and (not release or release[0] >= each.since_l4t)
    ]
    return fitting[-1]


def fitting_toolkit(seen: Observation) -> str | None:
    if is_jetson(seen):
        table, version = _platforms().toolkit_since_l4t, l4t_release(seen)
    else:
        table, version = _platforms().toolkit_since_driver, seen.driver.version
    known = [cuda for since, cuda in table.items() if version_key(since) <= version_key(version)]
    return known[-1] if known else None
