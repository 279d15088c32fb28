"""A job user's hostfile."""

import re

from gpuherd.state import software
from gpuherd.state.node import Node
from gpuherd.state.roster import as_block


def slots_separator(node: Node, user: str) -> str:
    return ":" if software.implementation(node, node.user(user)) == "mpich" else " slots="


def wanted(node: Node, user: str, block: str | None) -> str:
    fresh = {
        name: f"{member.short_name}:{member.slots}" if member.slots else None
        for name, member in node.roster.named.items()
    }
    merged, separator = (
        node.roster.merged("hostfile", block, fresh, user),
        slots_separator(node, user),
    )
    return as_block(
        {name: re.sub(":| slots=", separator, entry) for name, entry in merged.items()}, block
    )
