"""The lists of peers in a job user's home, read and written with that user's rights."""

from __future__ import absolute_import, division, print_function

import os

from ..system import accounts, system_file
from . import dotfile

MYPY = False
if MYPY:
    import pwd
    from typing import Any, Dict, List

LISTS = (("authorized_keys", ".ssh/authorized_keys", 0o600), ("hostfile", "hostfile", 0o644))


def account_of(name):
    # type: (str) -> pwd.struct_passwd
    account = accounts.find_account(name)
    if account is None:
        raise ValueError("there is no such account")
    accounts.take_groups(account)
    return account


def update(account, wanted, write):
    # type: (pwd.struct_passwd, Dict[str, Any], bool) -> List[str]
    """Returns the files that change."""
    changed = []
    with accounts.acting_as(account):
        for option, name, mode in LISTS:
            path = os.path.join(account.pw_dir, name)
            if wanted.get(option) and dotfile.keep_list(path, wanted[option], mode, write):
                changed.append(path)
    return changed


def differences(account, wanted):
    # type: (pwd.struct_passwd, Dict[str, Any]) -> List[Dict[str, str]]
    with accounts.acting_as(account):
        return [
            system_file.difference(os.path.join(account.pw_dir, name), wanted[option])
            for option, name, _ in LISTS
            if wanted.get(option)
        ]
