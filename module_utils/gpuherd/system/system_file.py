"""One marked block in a file of the system, edited by root."""

from __future__ import absolute_import, division, print_function

import os

from . import file_edit
from .blocks import BLOCK, marked_block
from .files import read_text

MYPY = False
if MYPY:
    from typing import Dict, Optional, Tuple


def with_block(text, body, on_top):
    # type: (str, str, bool) -> str
    """A block stays where the site has it, and any further ones go. With no body, all go."""
    file_edit.require_whole_block(text)
    first = BLOCK.search(text)
    if first:
        head, tail = text[: first.start()], BLOCK.sub("", text[first.end() :])
    else:
        head, tail = ("", text) if on_top else (text, "")
    return file_edit.joined(head, body, tail) if body.strip() else head + tail


def require_trusted_links(path, owner):
    # type: (str, int) -> None
    """A user who can plant a link must not lead root to a file that is not theirs."""
    while path != os.path.dirname(path):
        if os.path.islink(path):
            if os.lstat(path).st_uid not in (0, owner):
                raise ValueError(path + " is a user's link to a file that is not theirs")
            folder = os.path.realpath(os.path.dirname(path))
            require_trusted_links(os.path.join(folder, os.readlink(path)), owner)
        path = os.path.dirname(path)


def keep_block(path, body, on_top, write):
    # type: (str, str, bool, bool) -> Tuple[bool, Optional[str]]
    """Returns whether the file needed a change, and the backup's path."""
    if os.path.islink(path) and not os.path.exists(path):
        raise ValueError("it is a link that leads nowhere")
    folder = os.path.dirname(path)
    if write and body.strip() and not os.path.lexists(folder):
        os.mkdir(folder)
        os.chmod(folder, 0o755)
    known = next((each for each in (path, folder) if os.path.exists(each)), None)
    if known:
        require_trusted_links(known, os.stat(known).st_uid)
    return file_edit.edit(
        path, lambda text: with_block(text, body, on_top), 0o644, write, lambda _: True
    )


def difference(path, block):
    # type: (str, str) -> Dict[str, str]
    """Of the block alone, less any line that gpuherd would not write."""
    before = marked_block(read_text(path) or "") or ""
    return {"before": before, "after": block, "before_header": path, "after_header": path}
