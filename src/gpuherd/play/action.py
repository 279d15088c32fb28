"""What every action plugin does around its own job."""

import gc
import os
from collections.abc import Callable
from functools import partial
from typing import Any

from ansible.plugins.action import ActionBase

from gpuherd.plans.templates import site_renderer
from gpuherd.play import polling, site_templates
from gpuherd.play.task import Result, Task
from gpuherd.util.errors import GpuherdError
from gpuherd.util.text import one_line

Job = Callable[[Task], Result]

# A worker's garbage collector would touch, and so copy, every page of Ansible's main process.
os.register_at_fork(after_in_child=gc.freeze)


def perform(job: Job, action: Any, variables: dict[str, Any]) -> Result:
    task = Task(action, variables)
    task.notice_dead_connections()
    site_renderer.set(partial(site_templates.render, task))
    try:
        result = job(task)
    except GpuherdError as error:
        result = {"failed": True, "msg": one_line(str(error)), "exit_status": error.exit_status}
    return {"changed": False, **result, **({"ansible_facts": task.facts} if task.facts else {})}


class Action(ActionBase):  # type: ignore[misc]
    job: Job

    def __init_subclass__(cls) -> None:
        polling.slow_down()

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        return perform(type(self).job, self, task_vars or {})
