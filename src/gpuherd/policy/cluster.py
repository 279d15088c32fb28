"""The observed nodes of one cluster, and what follows from seeing them together."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from ipaddress import IPv4Address

from gpuherd.model.observation.launch import Identity
from gpuherd.policy import accounts, homes, mpis, network, rcuda, samples, software
from gpuherd.policy.node import Node
from gpuherd.policy.roster import (
    HOST_NAME,
    ListKind,
    Member,
    RcudaServer,
    Roster,
    entries,
    list_name,
    tag,
)

KEY_PREFERENCE = ("ssh-ed25519", "ecdsa", "ssh-rsa")


@dataclass(frozen=True)
class Cluster:
    name: str
    # All its hosts in the inventory, seen or not.
    hosts: list[str]
    observed: Mapping[str, Node]
    every_host: Collection[str] = ()
    rcuda_servers: dict[str, RcudaServer] = field(default_factory=dict)
    unobserved: list[str] = field(default_factory=list)

    @cached_property
    def nodes(self) -> dict[str, Node]:
        """Those that are judged, each with the roster."""
        return {name: replace(node, roster=self.roster) for name, node in self._judged.items()}

    @cached_property
    def members(self) -> dict[str, Node]:
        """Those that take part in MPI jobs."""
        return {name: self.nodes[name] for name in self.identities}

    @cached_property
    def shared_addresses(self) -> set[IPv4Address]:
        return network.shared_addresses([self._judged[name] for name in self.identities])

    @cached_property
    def _judged(self) -> dict[str, Node]:
        return {name: node for name, node in self.observed.items() if not node.is_skipped}

    @cached_property
    def identities(self) -> dict[str, Identity]:
        return {
            name: node.seen.identity
            for name, node in self._judged.items()
            if node.seen.identity and node.settings.mode("mpi") != "skip"
        }

    @cached_property
    def roster(self) -> Roster:
        members = {name: self._judged[name] for name in self.identities}
        addresses = network.cluster_addresses(members, self.shared_addresses)
        name_counts = Counter(each.short_name.lower() for each in self.identities.values())
        seen = {
            name: Member(
                hostname=identity.hostname,
                short_name=identity.short_name,
                has_usable_name=_is_plain(identity)
                and not _name_stops_jobs(members[name])
                and name_counts[identity.short_name.lower()] == 1,
                address=addresses[name],
                unshared_addresses=[
                    each.address.ip
                    for each in network.addresses(members[name])
                    if each.address.ip not in self.shared_addresses
                ],
                slots=_slots(members[name], identity),
                host_keys=sorted(identity.host_keys, key=_preference),
                user_keys={u.name: u.trust.keys for u in members[name].seen.users if u.trust},
            )
            for name, identity in self.identities.items()
        }
        order = [name for name in self.hosts if name in seen or name not in self.observed]
        in_use = Counter(filter(None, map(mpis.implementation, members.values())))
        return Roster(
            order=order,
            seen=seen,
            remembered=_remembered(members, order),
            ids=accounts.agreed_ids(list(self._judged.values())),
            implementation=max(in_use, key=in_use.__getitem__, default=None),
            toolkit=_usual_toolkit(list(self._judged.values())),
            directory_users=accounts.from_a_directory(list(self._judged.values())),
            shared_homes=homes.shared(list(members.values()), self.hosts, self.every_host),
            uses_srun=_uses_srun(list(members.values())),
            architectures=_architectures(list(self._judged.values())),
            rcuda_servers=self.rcuda_servers,
            unobserved=self.unobserved,
        )


def _architectures(nodes: list[Node]) -> list[str]:
    if all(node.has_gpu for node in nodes):
        return []
    found = {each for node in nodes if node.has_gpu for each in samples.own_architectures(node)}
    return sorted(found, key=int)


def _usual_toolkit(nodes: list[Node]) -> str | None:
    if all(node.has_gpu for node in nodes):
        return None
    servers = (node for node in nodes if node.has_gpu and not node.is_jetson)
    versions = Counter(software.build_toolkit(node)[1] for node in servers)
    return max(sorted(versions.keys() - {"0"}), key=versions.__getitem__, default=None)


def _uses_srun(members: list[Node]) -> bool:
    """Beside a scheduler, a plain mpirun would run on nodes that are given to other jobs."""
    declared = {node.settings.launcher for node in members}
    return "srun" in declared or ("auto" in declared and any(n.seen.runs_slurmd for n in members))


def _is_plain(identity: Identity) -> bool:
    name = identity.short_name
    return bool(re.fullmatch(HOST_NAME, identity.hostname)) and name != "localhost"


def _name_stops_jobs(node: Node) -> bool:
    """In a hostfile, such a name would stop the peers' jobs too."""
    experiments = filter(None, (user.mpi_experiment for user in node.seen.users))
    return any(cause.kind == "host_name" for each in experiments for cause in each.causes)


def _preference(key: str) -> int:
    return next(place for place, start in enumerate(KEY_PREFERENCE) if key.startswith(start))


def _slots(node: Node, identity: Identity) -> int:
    if not node.has_gpu:
        return 0
    declared = node.settings.mpi_slots
    return {"gpu": node.gpu_count, "core": identity.cores}.get(declared) or int(declared)


def lists_on(node: Node) -> Iterator[tuple[ListKind, str, str | None]]:
    yield "hosts", "", node.seen.files.blocks.get("/etc/hosts")
    yield "known_hosts", "", node.seen.files.blocks.get("/etc/ssh/ssh_known_hosts")
    for user in node.seen.users:
        if user.trust:
            yield "authorized_keys", user.name, user.trust.authorized_block
            yield "hostfile", user.name, user.trust.hostfile_block


def _distinct_lists(nodes: Iterable[Node]) -> list[tuple[ListKind, str, str | None]]:
    """Each in the place where it occurs last."""
    every = [each for node in nodes for each in lists_on(node)]
    return list(dict.fromkeys(reversed(every)))[::-1]


def _remembered(members: Mapping[str, Node], order: list[str]) -> dict[str, dict[str, str]]:
    absent = {tag(name) for name in order if name not in members}
    remembered: dict[str, dict[str, str]] = {}
    for kind, user, block in _distinct_lists(members.values()) if absent else ():
        kept = {key: entry for key, entry in entries(kind, block).items() if key in absent}
        remembered.setdefault(list_name(kind, user), {}).update(kept)
    return remembered


def _in_other_slices(observed: Mapping[str, Node], hosts: Collection[str]) -> list[str]:
    """A slice's inventory lacks them, so only its nodes' own lists can name them."""
    nodes = [each for each in observed.values() if each.settings.is_slice]
    listed = {name for kind, _, block in _distinct_lists(nodes) for name in entries(kind, block)}
    for node in nodes:
        listed.update((rcuda.stored(node) or rcuda.Settings()).servers)
    return sorted(listed.difference(map(tag, hosts)))


def clusters(cluster_of: Mapping[str, str | None], observed: Mapping[str, Node]) -> list[Cluster]:
    """A host that was not seen, and whose inventory variables name no cluster, may be in any."""
    named = {**cluster_of, **{name: node.settings.mpi_cluster for name, node in observed.items()}}
    named |= dict.fromkeys(_in_other_slices(observed, named))
    servers, unobserved = rcuda.pool(observed), [host for host in named if host not in observed]
    hosts_of: dict[str, list[str]] = {node.settings.mpi_cluster: [] for node in observed.values()}
    for host, own in named.items():
        for cluster in hosts_of if own is None else hosts_of.keys() & {own}:
            hosts_of[cluster].append(host)
    return [
        Cluster(
            cluster,
            hosts,
            {host: observed[host] for host in hosts if host in observed},
            named.keys(),
            servers,
            unobserved,
        )
        for cluster, hosts in hosts_of.items()
    ]
