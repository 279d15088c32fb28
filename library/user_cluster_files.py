#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

from __future__ import absolute_import, division, print_function

DOCUMENTATION = r"""
module: user_cluster_files
short_description: Give a job user an SSH key, their peers' keys and a hostfile
version_added: 0.1.0
author: The gpuherd maintainers
description:
  - Everything is read and written with that user's rights.
  - The private key is made on the node, and is never returned.
  - Each list is one marked block. The rest of its file is kept, and is backed up when the block is
    first added.
options:
  user:
    description: The account.
    type: str
    required: true
  key:
    description: The file in C(~/.ssh) to make a key in, with no passphrase, unless it exists.
    type: str
    choices: [id_ed25519, id_ecdsa, id_rsa]
  authorized_keys:
    description: The block for C(~/.ssh/authorized_keys).
    type: str
  hostfile:
    description: The block for C(~/hostfile).
    type: str
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
  diff_mode:
    description: Shows the blocks that change.
    support: full
"""

EXAMPLES = r"""
- name: Give mpinode a key
  gpuherd.cluster.user_cluster_files:
    user: mpinode
    key: id_ed25519
  become: true
"""

RETURN = r"""
paths:
  description: The files that changed.
  type: list
  elements: str
  returned: success
public_key:
  description: The public half of O(key). Null if its file cannot be read.
  type: str
  returned: success
"""

import os

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.gpuherd.system import accounts
from ..module_utils.gpuherd.users import home_lists, user_key

MYPY = False
if MYPY:
    import pwd
    from typing import List


def make_key(account, name, write):
    # type: (pwd.struct_passwd, str, bool) -> List[str]
    path = os.path.join(account.pw_dir, ".ssh", name)
    with accounts.acting_as(account):
        if os.path.lexists(path):
            return []
    if write:
        user_key.create(account, name)
    return [path]


def main():
    # type: () -> None
    module = AnsibleModule(
        argument_spec={
            "user": {"type": "str", "required": True},
            "key": {
                "type": "str",
                "choices": ["id_ed25519", "id_ecdsa", "id_rsa"],
                "no_log": False,
            },
            "authorized_keys": {"type": "str", "no_log": False},
            "hostfile": {"type": "str"},
        },
        supports_check_mode=True,
    )
    name, key, write = module.params["user"], module.params["key"], not module.check_mode
    try:
        account = home_lists.account_of(name)
        diff = home_lists.differences(account, module.params) if module._diff else []
        paths = home_lists.update(account, module.params, write)
        paths += make_key(account, key, write) if key else []
        public_key = key and user_key.public_half(account, key)
    except (EnvironmentError, ValueError) as error:
        module.fail_json(msg="cannot write in the home of {0}: {1}".format(name, error))
    module.exit_json(changed=bool(paths), paths=paths, public_key=public_key, diff=diff)


if __name__ == "__main__":
    main()
