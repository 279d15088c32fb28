"""The bridge from plays and roles to the gpuherd package."""

import sys
from typing import Any

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        try:
            from gpuherd.play.calls import dispatch
        except ImportError as error:
            advice = f"install the gpuherd package in Ansible's Python, {sys.executable}"
            return {"failed": True, "msg": f"{error}: {advice}"}
        return dispatch(self, task_vars or {})
