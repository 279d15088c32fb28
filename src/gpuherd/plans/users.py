"""Plans of the job_users role."""

from gpuherd.plans.model import Plan
from gpuherd.state.node import Node


def accounts(node: Node) -> Plan:
    names = [user.name for user in node.seen.users if node.can_create(user)]
    return Plan(work={"accounts": names}, changes=[f"create user {name}" for name in names])
