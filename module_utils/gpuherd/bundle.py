"""Joining modules into one program for a job user, who can read none of Ansible's files."""

from __future__ import absolute_import, division, print_function

import inspect
import json
import re

MYPY = False
if MYPY:
    from types import ModuleType
    from typing import Any, Dict, Sequence

FUTURE_IMPORT = "from __future__ import absolute_import, division, print_function\n"
# A program read from standard input would import from the user's home first.
PREAMBLE = "import sys\nsys.path = [folder for folder in sys.path if folder]\n"
SIBLING_IMPORT = re.compile(r"^from \.\w+ import (\([^)]*\)|.*)$", re.MULTILINE)


def source(modules, request):
    # type: (Sequence[ModuleType], Dict[str, Any]) -> bytes
    """The modules share one namespace, and the last one's `main` gets the request."""
    body = "".join(inspect.getsource(module) for module in modules).replace(FUTURE_IMPORT, "")
    call = "\nmain({0!r})\n".format(json.dumps(request))
    return (FUTURE_IMPORT + PREAMBLE + SIBLING_IMPORT.sub("", body) + call).encode("ascii")
