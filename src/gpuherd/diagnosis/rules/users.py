"""Job users' accounts and shells."""

import shlex
from collections.abc import Iterator

from gpuherd.reports.model import Finding
from gpuherd.state.node import Node


def missing(node: Node) -> Iterator[Finding]:
    for user in node.seen.users:
        name = shlex.quote(user.name)
        if user.lookup_error:
            yield Finding(
                id="user.missing",
                severity="unknown",
                user=user.name,
                fix="manual",
                summary=f"the look-up of {user.name} failed",
                evidence=[f"getpwnam: {user.lookup_error}"],
                advice=f"check the user directory, until `getent passwd {name}` answers",
            )
        elif user.account is None:
            yield Finding(
                id="user.missing",
                user=user.name,
                fix="auto" if node.can_create(user) else "manual",
                summary=f"{user.name} has no account",
                evidence=[f"getent passwd {name} finds nothing"],
                advice=f"useradd -m -s /bin/bash {name}, as `create: true` in gpuherd_users does",
            )


def shell(node: Node) -> Iterator[Finding]:
    how = {"timeout": "hang", "flood": "never stop printing"}
    for user, probe in node.probes():
        if probe.stage == "shell" and probe.context == "ssh" and user.account:
            yield Finding(
                id="user.shell",
                user=user.name,
                fix="manual",
                summary=f"the start-up files of {user.name} "
                f"{how.get(probe.ending, 'end the shell')} before a remote command runs",
                evidence=[f"the shell is {user.account.shell}", *probe.output],
                advice=f"try `ssh {shlex.quote(user.name)}@NODE true`, and move what needs a "
                "terminal below the test for an interactive shell",
            )
