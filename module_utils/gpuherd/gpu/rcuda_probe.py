"""What an rCUDA client's program would get. It runs as the job user: see bundle."""

from __future__ import absolute_import, division, print_function

import glob
import os
import re

from ..system.libraries import cache_entries, cache_listing

MYPY = False
if MYPY:
    from typing import Dict, Optional

RCUDA_DEVICE = re.compile(r"([A-Za-z0-9][\w.-]*)(?:@(\d{1,5}))?(?::\d+)?$")
RCUDA_PORT, CONNECT_SECONDS, MOST_SERVERS = 8308, 4, 200


def first_runtime():
    # type: () -> Optional[str]
    """It is not loaded, since rCUDA's library calls its servers at once and exits if that fails."""
    folders = filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":"))
    found = [path for each in folders for path in sorted(glob.glob(each + "/libcudart.so*"))]
    found += [path for _, path in cache_entries(cache_listing()) if "/libcudart.so" in path]
    return found[0] if found else None


def connection_errors():
    # type: () -> Dict[str, Optional[str]]
    """By host@port, for each server that the user's variables name. Nothing is sent."""
    # Only a client needs these, and every probe would pay for them.
    import socket
    import threading

    values = [value for name, value in os.environ.items() if re.match(r"RCUDA_DEVICE_\d+$", name)]
    named = {
        (m.group(1), int(m.group(2) or RCUDA_PORT)) for m in map(RCUDA_DEVICE.match, values) if m
    }
    servers = sorted(each for each in named if each[1] < 65536)[:MOST_SERVERS]
    errors = {"{0}@{1}".format(*each): "timed out" for each in servers}  # type: Dict[str, Optional[str]]

    def connect(host, port):
        # type: (str, int) -> None
        reason = None
        try:
            socket.create_connection((host, port), CONNECT_SECONDS).close()
        except (socket.error, UnicodeError) as error:
            reason = getattr(error, "strerror", None) or str(error)
        errors["{0}@{1}".format(host, port)] = reason

    # The first use of this codec imports it, which threads cannot do together.
    "name".encode("idna")
    threads = [threading.Thread(target=connect, args=each) for each in servers]
    for thread in threads:
        thread.daemon = True
        thread.start()
    deadline = os.times()[4] + CONNECT_SECONDS + 1
    for thread in threads:
        thread.join(max(deadline - os.times()[4], 0))
    return dict(errors)
