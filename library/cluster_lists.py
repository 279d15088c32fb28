#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

from __future__ import absolute_import, division, print_function

DOCUMENTATION = r"""
module: cluster_lists
short_description: Write a node's lists of its peers, in the system's files and in one user's home
version_added: 0.2.0
author: The gpuherd maintainers
description:
  - Does in one call what M(gpuherd.cluster.system_file_block) and
    M(gpuherd.cluster.user_cluster_files) do in several.
  - A file that cannot be written fails the task, but only after the others have been tried.
  - The role mpi calls it. The form of its options is not a public interface.
options:
  blocks:
    description: For files of the system, each C(path) with its C(block) and C(on_top).
    type: list
    elements: dict
    default: []
  replacements:
    description: For lines of C(/etc/hosts), each C(pattern) with its new C(text).
    type: list
    elements: dict
    default: []
  user:
    description: The account whose home gets the next two.
    type: str
  authorized_keys:
    description: The block for C(~/.ssh/authorized_keys).
    type: str
  hostfile:
    description: The block for C(~/hostfile).
    type: str
attributes:
  check_mode:
    description: Tells which files would change.
    support: full
  diff_mode:
    description: Shows the blocks alone, without the lines that a site added to them.
    support: partial
"""

EXAMPLES = r"""
- name: Join the nodes
  ansible.builtin.import_role:
    name: gpuherd.cluster.mpi
"""

RETURN = r"""
paths:
  description: The files that changed.
  type: list
  elements: str
  returned: always
"""

import contextlib
import re

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.gpuherd.system import file_edit, system_file
from ..module_utils.gpuherd.users import home_lists

MYPY = False
if MYPY:
    from typing import Dict, Iterator, List

HOSTS_FILE = "/etc/hosts"


class Writer(object):
    def __init__(self, write, with_diff):
        # type: (bool, bool) -> None
        self.write, self.with_diff = write, with_diff
        self.paths = []  # type: List[str]
        self.diff = []  # type: List[Dict[str, str]]
        self.problems = {}  # type: Dict[str, str]

    @contextlib.contextmanager
    def _trying(self, name, what):
        # type: (str, str) -> Iterator[None]
        try:
            yield
        except (EnvironmentError, ValueError) as error:
            self.problems[name] = "cannot {0}: {1}".format(what, error)

    def keep_block(self, path, block, on_top):
        # type: (str, str, bool) -> None
        with self._trying(path, "edit " + path):
            self.diff += [system_file.difference(path, block)] if self.with_diff else []
            changed, _ = system_file.keep_block(path, block, on_top, self.write)
            self.paths += [path] * changed

    def replace(self, pattern, text):
        # type: (str, str) -> None
        with self._trying(HOSTS_FILE, "edit " + HOSTS_FILE):
            changed, _ = file_edit.edit(
                HOSTS_FILE,
                lambda old: re.sub(pattern, text, old, flags=re.MULTILINE),
                0o644,
                self.write,
                backs_up=lambda _: False,
            )
            self.paths += [HOSTS_FILE] * changed

    def keep_home_list(self, user, name, block):
        # type: (str, str, str) -> None
        with self._trying(name, "write in the home of " + user):
            account, wanted = home_lists.account_of(user), {name: block}
            self.diff += home_lists.differences(account, wanted) if self.with_diff else []
            self.paths += home_lists.update(account, wanted, self.write)


def main():
    # type: () -> None
    module = AnsibleModule(
        argument_spec={
            "blocks": {"type": "list", "elements": "dict", "default": []},
            "replacements": {"type": "list", "elements": "dict", "default": []},
            "user": {"type": "str"},
            "authorized_keys": {"type": "str", "no_log": False},
            "hostfile": {"type": "str"},
        },
        supports_check_mode=True,
    )
    options, writer = module.params, Writer(not module.check_mode, module._diff)
    for each in options["blocks"]:
        writer.keep_block(each["path"], each["block"], each["on_top"])
    # Without its entry in the block, the node's own name would no longer resolve.
    for each in options["replacements"] if HOSTS_FILE not in writer.problems else ():
        writer.replace(each["pattern"], each["text"])
    for name in ("authorized_keys", "hostfile"):
        if options[name]:
            writer.keep_home_list(options["user"], name, options[name])
    result = {
        "changed": bool(writer.paths),
        "paths": sorted(set(writer.paths)),
        "diff": writer.diff,
    }
    if writer.problems:
        module.fail_json(msg="\n".join(sorted(set(writer.problems.values()))), **result)
    module.exit_json(**result)


if __name__ == "__main__":
    main()
