"""The marked block that gpuherd keeps in a file that is not its own."""

from __future__ import absolute_import, division, print_function

import re

MYPY = False
if MYPY:
    from typing import Optional

BEGIN, END = "# BEGIN gpuherd", "# END gpuherd"
BLOCK = re.compile(r"^" + BEGIN + r"\r?\n(.*?)^" + END + r"(?:\r?\n|\Z)", re.MULTILINE | re.DOTALL)


def marked_block(text):
    # type: (str) -> Optional[str]
    found = BLOCK.search(text)
    return found.group(1) if found else None
