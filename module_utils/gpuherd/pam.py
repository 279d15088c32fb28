"""The variables, groups and limits that sshd's PAM stack gives a session.

Only the three modules that set those are run. The others would make home folders,
write login records or run the site's scripts.
"""

from __future__ import absolute_import, division, print_function

import ctypes
import os
import re
import shutil
import tempfile

from .files import config_lines

MYPY = False
if MYPY:
    from typing import Any, Dict, List

CONFIG = "/etc/pam.d"
SERVICE = "sshd"
ENTRY = re.compile(r"-?(auth|session)\s+(?:\[.*?\]|\S+)\s+(\S*pam_(?:env|group|limits)\.so.*)")
INCLUDE = re.compile(r"(?:@include|-?(\w+)\s+(?:include|substack))\s+(\S+)")
MAX_INCLUDE_DEPTH = 8
PAM_TTY, PAM_ESTABLISH_CRED, PAM_SILENT = 3, 0x2, 0x8000
CLONE_NEWNS, MS_BIND, MS_REC, MS_SLAVE = 0x20000, 0x1000, 0x4000, 0x80000
PAM_CONV_ERR = 19

Converse = ctypes.CFUNCTYPE(ctypes.c_int)
REFUSE_TO_TALK = Converse(lambda: PAM_CONV_ERR)


class Conversation(ctypes.Structure):
    _fields_ = (("converse", Converse), ("data", ctypes.c_void_p))


def harmless_entries(folder=CONFIG, service=SERVICE, depth=0):
    # type: (str, str, int) -> List[str]
    entries = []
    for line in config_lines(os.path.join(folder, service)):
        entry, include = ENTRY.match(line), INCLUDE.match(line)
        if entry:
            entries.append("{0} optional {1}".format(*entry.groups()))
        elif include and depth < MAX_INCLUDE_DEPTH:
            included = harmless_entries(folder, include.group(2), depth + 1)
            entries += [each for each in included if each.startswith(include.group(1) or "")]
    return entries


def _checked(result, what):
    # type: (int, str) -> None
    if result:
        raise OSError(what + " failed")


def _start_in_private_mounts(library, folder, arguments):
    # type: (Any, bytes, List[Any]) -> None
    """Before Linux-PAM 1.4 the folder is fixed, so cover it for this process alone."""
    libc, config = ctypes.CDLL(None), CONFIG.encode("ascii")
    _checked(libc.unshare(CLONE_NEWNS), "unshare")
    _checked(libc.mount(None, b"/", None, ctypes.c_ulong(MS_REC | MS_SLAVE), None), "mount")
    _checked(libc.mount(folder, config, None, ctypes.c_ulong(MS_BIND), None), "mount")
    try:
        _checked(library.pam_start(*arguments), "pam_start")
    finally:
        libc.umount(config)


def _start(library, user, entries, conversation):
    # type: (Any, str, List[str], Conversation) -> ctypes.c_void_p
    handle = ctypes.c_void_p()
    arguments = [SERVICE.encode("ascii"), user.encode("utf-8"), ctypes.byref(conversation)]
    folder = tempfile.mkdtemp(prefix="gpuherd-pam-")
    try:
        with open(os.path.join(folder, SERVICE), "w") as stack:
            stack.write("\n".join(entries) + "\n")
        # PAM logs an error to syslog when its fallback service is absent.
        open(os.path.join(folder, "other"), "w").close()
        path = folder.encode("utf-8")
        if hasattr(library, "pam_start_confdir"):
            arguments += [path, ctypes.byref(handle)]
            _checked(library.pam_start_confdir(*arguments), "pam_start_confdir")
        else:
            _start_in_private_mounts(library, path, arguments + [ctypes.byref(handle)])
    finally:
        shutil.rmtree(folder)
    return handle


def open_session(user, entries):
    # type: (str, List[str]) -> Dict[bytes, bytes]
    """Apply groups and limits to this process, and return the variables. Needs root."""
    library = ctypes.CDLL("libpam.so.0", ctypes.RTLD_GLOBAL)
    conversation = Conversation(REFUSE_TO_TALK, None)
    handle = _start(library, user, entries, conversation)
    library.pam_set_item(handle, PAM_TTY, b"ssh")
    library.pam_setcred(handle, PAM_ESTABLISH_CRED | PAM_SILENT)
    library.pam_open_session(handle, PAM_SILENT)
    library.pam_getenvlist.restype = ctypes.POINTER(ctypes.c_char_p)
    assignments = library.pam_getenvlist(handle)
    variables = {}
    for assignment in assignments or ():
        if assignment is None:
            break
        name, _, value = assignment.partition(b"=")
        variables[name] = value
    return variables
