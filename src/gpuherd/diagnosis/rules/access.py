"""Whether job users may open the GPU's device nodes."""

import shlex
from collections.abc import Iterator

from gpuherd.diagnosis.evidence import symptom
from gpuherd.observation.probe import Probe
from gpuherd.reports.model import Finding
from gpuherd.state import devices
from gpuherd.state.node import Node
from gpuherd.text import listed


def _denied(node: Node, probe: Probe) -> list[devices.NeededNode]:
    """Needed nodes that this user cannot open, unless CUDA has proved to work without them."""
    chose_gpus = probe.session and "CUDA_VISIBLE_DEVICES" in probe.session.environment
    # On a server, CUDA leaves out a GPU that it cannot open, and passes on the others.
    if (probe.proved and node.is_jetson) or (probe.passed and chose_gpus) or not probe.session:
        return []
    return [
        each
        for each in devices.needed(node)
        if not set(each.need.access) <= set(probe.access.get(each.device.path, ""))
    ]


def _states(nodes: list[devices.NeededNode]) -> list[str]:
    more = [f"{len(nodes) - 2} more nodes are alike"] if len(nodes) > 3 else []
    return [each.device.describe() for each in (nodes[:2] if more else nodes)] + more


def group(node: Node) -> Iterator[Finding]:
    for user, probe in node.probes():
        gids = probe.session.gids if probe.session else []
        denied = [
            each
            for each in _denied(node, probe)
            if each.is_open_to_group and each.device.gid not in gids
        ]
        if not denied:
            continue
        groups = sorted({each.wanted_group for each in denied})
        unknown = [name for name in groups if not devices.may_join(node, name)]
        advice = f"{shlex.join(['usermod', '-aG', ','.join(groups), user.name])}, then log in again"
        if unknown:
            advice = (
                f"if group {listed(unknown)} grants only the GPU and {user.name} should have it, "
                "name it in gpu_access_groups; otherwise give the nodes to group video"
            )
        yield Finding(
            id="access.group",
            user=user.name,
            fix="manual" if unknown else "auto",
            summary=f"{user.name} cannot open the GPU: not in group {listed(groups)}",
            evidence=[*_states(denied), *symptom(node, user.name, probe)],
            advice=advice,
        )


def device_mode(node: Node) -> Iterator[Finding]:
    for user, probe in node.probes():
        closed = [each for each in _denied(node, probe) if each.is_closed]
        if not closed:
            continue
        reasons = sorted(set(filter(None, (devices.restriction(node, each) for each in closed))))
        first, paths = closed[0], shlex.join(each.device.path for each in closed)
        advice = (
            f"chgrp {shlex.quote(first.wanted_group)} and chmod g+{first.need.access} on {paths}; "
            f"repeat that at boot with a {'service' if first.is_made_by_driver else 'udev rule'}"
        )
        if reasons:
            advice = f"this looks intended, since {listed(reasons)}; undo that if it is not"
        yield Finding(
            id="access.device_mode",
            user=user.name,
            fix="manual" if reasons else "auto",
            summary=f"{user.name} cannot open the GPU: its device nodes are closed to users",
            evidence=[*_states(closed), *symptom(node, user.name, probe)],
            advice=advice,
        )
