"""Plans that join the nodes into a cluster. A member that was not seen keeps its entries."""

import re
from typing import Any, Final

from gpuherd.plans import forecast
from gpuherd.plans.model import Plan
from gpuherd.policy import homes, hostfiles, names, network, trust
from gpuherd.policy.node import Node
from gpuherd.policy.roster import as_block, entries, tag

FIRST_KEY: Final = "id_ed25519"
PINNING = "pin MPI to the cluster's subnet in"
LEAVING = "leave the site's own setting in"


def _add_home(plan: Plan, node: Node, user: str, **files: str) -> None:
    """No task can look into a home that a dry run has not made."""
    kind = "coming_homes" if user in forecast.new_users(node) else "homes"
    plan.work.setdefault(kind, []).append({"user": user, **files})


def keys(node: Node) -> Plan:
    plan = Plan(work={"homes": []})
    free = {user: own.free_key_files for user, own in trust.trusts(node).items() if not own.keys}
    free |= {user: [FIRST_KEY] for user in forecast.new_users(node)}
    for user, files in free.items() if node.roster.has_peers else ():
        if files:
            _add_home(plan, node, user, key=files[0])
            plan.changes.append(f"make an SSH key for {user}")
        else:
            plan.warnings.append(
                f"{user} has no key without a passphrase, and ssh would try no new one"
            )
    return plan


def _without_own_names(node: Node, line: str) -> str:
    entry, _, comment = line.partition("#")
    address, *listed = entry.split()
    kept = [name for name in listed if name not in names.own_names(node)]
    if kept == listed:
        return line
    return f"{address}\t{' '.join(kept)} #{comment}".removesuffix(" #") if kept else f"# {line}"


def host_names(node: Node) -> Plan:
    """A name that the site already resolves gets no entry."""
    plan = Plan(work={"replacements": []})
    block = node.seen.files.blocks.get(names.HOSTS_FILE)
    if not (node.roster.has_peers or block):
        return plan
    fresh: dict[str, str | None] = {}
    for name, member in node.roster.named.items():
        if member.address:
            needed = names.has_entry(node, name) or names.problem(node, name)
            aliases = names.own_names(node) if name == node.name else member.names
            entry = " ".join([str(member.address.ip), *aliases])
            fresh[name] = entry if needed or not names.was_tried(node, name) else None
    wanted = as_block(node.roster.merged("hosts", block, fresh), block)
    plan.ensure_block(names.HOSTS_FILE, block, wanted, True, "list the nodes in")
    for line in (
        node.seen.network.loopback_lines if node.seen.network and fresh.get(node.name) else ()
    ):
        if (new := _without_own_names(node, line)) != line:
            pattern, text = f"^{re.escape(line)}$", new.replace("\\", r"\\")
            plan.work["replacements"].append({"pattern": pattern, "text": text})
    if plan.work["replacements"]:
        plan.changes.append("take the node's own name off loopback")
    return plan


def _known_hosts(node: Node, block: str | None) -> str:
    fresh: dict[str, str | None] = {}
    listed, users = entries("known_hosts", block), trust.trusts(node).values()
    has_new = bool(forecast.new_users(node))
    for name, member in node.roster.named.items():
        if member.host_keys:
            is_known = all(trust.knows_host(each, member) for each in users) and not has_new
            aliases = member.names + ([str(member.address.ip)] if member.address else [])
            entry = f"{','.join(aliases)} {member.host_keys[0]}"
            fresh[name] = None if is_known and tag(name) not in listed else entry
    return as_block(node.roster.merged("known_hosts", block, fresh), block)


def ssh_trust(node: Node) -> Plan:
    """A key that the user lists outside the block is left as it is, with any limits on it."""
    plan, users = Plan(work={"homes": []}), trust.trusts(node)
    block = node.seen.files.blocks.get(trust.KNOWN_HOSTS_FILE)
    new_users, lists = forecast.new_users(node), {}
    if not (users or new_users) or not (node.roster.has_peers or block):
        return plan
    wanted = _known_hosts(node, block)
    plan.ensure_block(trust.KNOWN_HOSTS_FILE, block, wanted, False, "list the host keys in")
    for user, own in users.items():
        fresh = {
            name: None if set(map(trust.key_tag, theirs)) & set(own.authorized) else theirs[0]
            for name, member in node.roster.seen.items()
            if (theirs := member.user_keys.get(user))
        }
        merged = node.roster.merged("authorized_keys", own.authorized_block, fresh, user)
        merged = homes.with_shared_keys(node, user, merged, own.authorized_block)
        wanted = as_block(merged, own.authorized_block)
        if wanted.strip() != (own.authorized_block or "").strip() or forecast.new_keys(node, user):
            lists[user] = wanted
    for user, wanted in (lists | dict.fromkeys(new_users, "")).items():
        _add_home(plan, node, user, authorized_keys=wanted or "\n")
        plan.changes.append(f"list the nodes' keys in ~{user}/.ssh/authorized_keys")
    return plan


def hostfile(node: Node) -> Plan:
    plan, blocks = Plan(work={"homes": []}), dict.fromkeys(forecast.new_users(node))
    for user, own in trust.trusts(node).items():
        if own.has_hostfile and own.hostfile_block is None:
            plan.warnings.append(f"~{user}/hostfile is the user's own, and is left as it is")
        elif hostfiles.is_another_clusters(node, user):
            plan.warnings.append(f"~{user}/hostfile is shared, and lists another cluster")
        else:
            blocks[user] = own.hostfile_block
    for user, block in blocks.items():
        wanted = hostfiles.wanted(node, user, block)
        if wanted and wanted != block:
            _add_home(plan, node, user, hostfile=wanted)
            plan.changes.append(f"write ~{user}/hostfile")
    return plan


def _pin_launcher(plan: Plan, node: Node, is_needed: bool) -> None:
    file, wanted = network.launcher_file(node), network.launcher_pin(node)
    if file and network.is_launcher_chosen_by_site(node):
        plan.ensure_block(file.path, file.block, "", False, LEAVING)
    elif file and wanted and (is_needed or file.block):
        is_as_first_release = not plan.blocks and file.block is None
        plan.ensure_block(file.path, file.block, wanted, False, PINNING)
        if is_as_first_release:
            # 0.1.0 pinned only the ranks. Drift compares `blocks`, and an upgrade is no drift.
            plan.work |= {"added_blocks": [plan.blocks.pop()], "coming_paths": [file.path]}


def subnet(node: Node) -> Plan:
    plan, file, wanted = Plan(), network.settings_file(node), network.pin(node)
    is_needed = node.roster.has_peers or node.settings.mpi_network
    if not (is_needed or node.settings.is_slice):
        return plan
    if file and network.is_chosen_by_site(node):
        plan.ensure_block(file.path, file.block, "", False, LEAVING)
    elif file and wanted and (is_needed or file.block):
        plan.ensure_block(file.path, file.block, wanted, False, PINNING)
    elif is_needed and (path := forecast.new_mpi_settings(node)):
        plan.work["coming_paths"] = [path, *forecast.new_launcher_settings(node)]
        plan.changes += [f"{PINNING} {each}" for each in plan.work["coming_paths"]]
    _pin_launcher(plan, node, bool(is_needed or (file and file.block)))
    return plan


def together(plans: list[Plan]) -> dict[str, Any]:
    """The lists' work for tasks: a call for each user, and the system's files with the first."""
    by_user: dict[str, dict[str, Any]] = {}
    for home in (home for plan in plans for home in plan.work.get("homes", [])):
        by_user.setdefault(home["user"], {}).update(home)
    blocks = [each for plan in plans for each in plan.blocks + plan.work.get("added_blocks", [])]
    system = {
        "blocks": [{key: each[key] for key in ("path", "block", "on_top")} for each in blocks],
        "replacements": [each for plan in plans for each in plan.work.get("replacements", [])],
    }
    first, *others = by_user.values() or [{}]
    writes = [first | {name: own for name, own in system.items() if own}, *others]
    return {
        "writes": [each for each in writes if each],
        "removals": [each for plan in plans if (each := plan.removal.for_module())],
    }
