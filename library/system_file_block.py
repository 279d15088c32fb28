#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

from __future__ import absolute_import, division, print_function

DOCUMENTATION = r"""
module: system_file_block
short_description: Keep one marked block in a file of the system
version_added: 0.1.0
author: The gpuherd maintainers
description:
  - The file keeps its owner, group, mode, ACL, extended attributes and links. Only root can read
    its backup.
  - A file in which a marker has lost its partner is refused. Several whole blocks become one.
options:
  path:
    description: The file. If it is absent, it is made with mode 0644.
    type: path
    required: true
  block:
    description: The lines between the markers. With none, the block is taken away.
    type: str
    required: true
  on_top:
    description: Whether a new block goes first in the file, or last.
    type: bool
    default: false
attributes:
  check_mode:
    description: Tells whether the file would change.
    support: full
  diff_mode:
    description: Shows the block alone, without the lines that a site added to it.
    support: partial
"""

EXAMPLES = r"""
- name: Hook the exports into every bash
  become: true
  gpuherd.cluster.system_file_block:
    path: /etc/bash.bashrc
    block: . /etc/gpuherd/env.sh
    on_top: true
"""

RETURN = r"""
backup_file:
  description: The copy of the old file, or null if none was made.
  type: str
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.gpuherd.system import system_file


def main():
    # type: () -> None
    module = AnsibleModule(
        argument_spec={
            "path": {"type": "path", "required": True},
            "block": {"type": "str", "required": True},
            "on_top": {"type": "bool", "default": False},
        },
        supports_check_mode=True,
    )
    path, block, on_top = (module.params[name] for name in ("path", "block", "on_top"))
    diff = system_file.difference(path, block)
    try:
        changed, backup = system_file.keep_block(path, block, on_top, not module.check_mode)
    except (EnvironmentError, ValueError) as error:
        module.fail_json(msg="cannot edit {0}: {1}".format(path, error))
    module.exit_json(changed=changed, backup_file=backup, diff=diff)


if __name__ == "__main__":
    main()
