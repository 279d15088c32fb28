"""Works out what a node's lists of its peers lack."""

from gpuherd.play import action, role_calls


class ActionModule(action.Action):
    job = staticmethod(role_calls.plan_lists)
