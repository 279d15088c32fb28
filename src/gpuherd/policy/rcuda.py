"""The remote GPUs that an rCUDA client should have, and those that its variables name."""

import re
from collections.abc import Iterator, Mapping
from ipaddress import IPv4Address

from pydantic import BaseModel, Field

from gpuherd.model.settings import RCUDA_PORT
from gpuherd.policy import role_settings
from gpuherd.policy.network import HOST_LOCAL
from gpuherd.policy.node import Node
from gpuherd.policy.roster import HOST_NAME, RcudaServer, tag

SETTINGS_FILE = "/etc/gpuherd/rcuda.json"
COUNT = "RCUDA_DEVICE_COUNT"
DEVICE = re.compile(rf"({HOST_NAME})(?:@([0-9]{{1,5}}))?(?::([0-9]{{1,4}}))?")


class Remote(BaseModel):
    host: str = Field(pattern=f"^{HOST_NAME}$")
    port: int
    gpus: int = Field(ge=0, le=1024)

    @property
    def address(self) -> str:
        return self.host if self.port == RCUDA_PORT else f"{self.host}@{self.port}"


class Settings(BaseModel):
    """By the tag of each server."""

    servers: dict[str, Remote] = {}


def pool(observed: Mapping[str, Node]) -> dict[str, RcudaServer]:
    return {
        name: RcudaServer(
            declared=node.settings.rcuda_address,
            addresses=[
                a.address for a in node.seen.rcuda.addresses if not HOST_LOCAL.match(a.interface)
            ],
            port=node.settings.rcuda_port,
            gpus=node.gpu_count,
            listens=node.seen.rcuda.listens,
        )
        for name, node in observed.items()
        if node.settings.rcuda_mode == "server" and node.has_gpu
    }


def _host_for(client: Node, server: RcudaServer) -> str | None:
    own = [each.address for each in client.seen.rcuda.addresses]

    def is_near(address: IPv4Address) -> bool:
        return any(address in each.network for each in own)

    usable = [each.ip for each in server.addresses if each.ip not in [a.ip for a in own]]
    best = max(usable, key=is_near, default=None)
    return server.declared or (str(best) if best else None)


def is_serving(node: Node) -> bool:
    seen = node.seen.rcuda
    return seen.runs and (seen.listens or node.settings.rcuda_protocol != "TCP")


def stored(node: Node) -> Settings | None:
    return role_settings.read(node, SETTINGS_FILE, Settings)


def wanted(node: Node) -> Settings:
    """A server that is down, or outside --limit, keeps its place."""
    kept = (stored(node) or Settings()).servers
    # Every node is asked this, and only a client need go through all that are down.
    unseen = set(map(tag, node.roster.unobserved)) if kept else set()
    servers = {name: each for name, each in kept.items() if name in unseen}
    for name, server in node.roster.rcuda_servers.items():
        if host := _host_for(node, server):
            servers[tag(name)] = Remote(host=host, port=server.port, gpus=server.gpus)
    return Settings(servers=dict(sorted(servers.items())))


def variables(node: Node, settings: Settings) -> dict[str, str]:
    remotes = list(settings.servers.values())
    devices = [f"{each.address}:{gpu}" for each in remotes for gpu in range(each.gpus)]
    named = {f"RCUDA_DEVICE_{place}": device for place, device in enumerate(devices)}
    # The oldest releases read one address from this.
    is_old = remotes and "/framework/" in (node.seen.rcuda.library or "")
    old = {"RCUDA": remotes[0].address} if is_old else {}
    return {COUNT: str(len(devices)), **named, "RCUDAPROTO": node.settings.rcuda_protocol, **old}


def server_at(node: Node, host: str) -> tuple[str, RcudaServer] | None:
    servers = node.roster.rcuda_servers.items()
    return next(
        (
            (name, each)
            for name, each in servers
            if host in (name, each.declared, *(str(address.ip) for address in each.addresses))
        ),
        None,
    )


def mistakes(node: Node, environment: Mapping[str, str]) -> Iterator[str]:
    devices = {k: v for k, v in environment.items() if re.fullmatch(r"RCUDA_DEVICE_[0-9]+", k)}
    count = environment.get(COUNT)
    if count is None:
        yield f"{COUNT} is not set" + ", and only old releases read RCUDA" * (
            "RCUDA" in environment
        )
    elif not re.fullmatch(r"[1-9][0-9]{0,3}", count):
        yield f"{COUNT}={count!r} is not a number of GPUs"
    elif set(devices) != {f"RCUDA_DEVICE_{place}" for place in range(int(count))}:
        yield f"{COUNT} is {count}, and the list has {' '.join(sorted(devices)) or 'nothing'}"
    for name, value in sorted(devices.items()):
        found = DEVICE.fullmatch(value)
        if found is None or int(found[2] or 1) not in range(1, 65536):
            yield f"{name}={value!r} is not host[@port][:gpu]"
        elif (server := server_at(node, found[1])) and int(found[3] or 0) >= server[1].gpus:
            yield f"{name}={value} names no GPU of {server[0]}; a port goes after @"
