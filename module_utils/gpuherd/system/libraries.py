"""The libraries that the dynamic loader knows, and those that it has given this process."""

from __future__ import absolute_import, division, print_function

import re

from .files import read_text
from .process import output_of

MYPY = False
if MYPY:
    from typing import List, Optional, Tuple


def cache_listing():
    # type: () -> str
    return output_of(["ldconfig", "-p"]) or ""


def cache_entries(listing):
    # type: (str) -> List[Tuple[str, str]]
    """Each library's name and path, in the order in which the loader tries them."""
    return re.findall(r"^\s*(\S+) \(.*\) => (.+)$", listing, re.MULTILINE)


def mapped_library(name):
    # type: (str) -> Optional[str]
    maps = read_text("/proc/self/maps") or ""
    found = re.search(r" (/.*/" + re.escape(name) + r"\.so.*)$", maps, re.MULTILINE)
    return found.group(1) if found else None
