"""One task of a play on one host. All use of the running play's objects is here."""

import json
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.utils.unsafe_proxy import wrap_var

from gpuherd.onboarding.ssh import Route
from gpuherd.play.journal import Journal
from gpuherd.play.tags import Tags
from gpuherd.util.errors import GpuherdError, InputError

Result = dict[str, Any]
# ssh keeps the first value that it is given, so a site's own arguments come before these.
KEEP_ALIVE = "-o ServerAliveInterval=15 -o ServerAliveCountMax=7"


def plain(value: Any) -> Any:
    """A copy in built-in types, without Ansible's wrappers or text that is not valid Unicode."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if value is None or type(value) in (bool, int, float):
        return value
    copy = json.loads(json.dumps(value, default=str))
    return copy.encode(errors="replace").decode() if isinstance(copy, str) else copy


class Task:
    def __init__(self, action: Any, variables: dict[str, Any]) -> None:
        self._action = action
        self.variables = variables
        self.arguments: dict[str, Any] = plain(action._task.args)
        self.name: str = plain(action._task.name)
        self.host: str = plain(variables["inventory_hostname"])
        self.is_dry_run: bool = bool(action._task.check_mode)
        self.journal = Journal(Path(constants.DEFAULT_LOCAL_TMP, "gpuherd"))
        self.facts: dict[str, Any] = {}
        self._variables_of: dict[str, Mapping[str, Any]] = {}

    def values(self, names: Iterable[str], host: str | None = None) -> dict[str, Any]:
        """The variables that are set: this task's, or another host's in the inventory."""
        source = self.variables_of(host) if host else self.variables
        found = {}
        for name in names:
            try:
                if name in source:
                    found[name] = plain(self._action._templar.template(source[name]))
            except AnsibleError as error:
                raise InputError(f"{name}: {error}") from error
        return found

    def variables_of(self, host: str) -> Mapping[str, Any]:
        """Ansible works them out anew each time that it is asked."""
        if host not in self._variables_of:
            self._variables_of[host] = self.variables["hostvars"][host]
        return self._variables_of[host]

    def inventory_hosts(self) -> list[str]:
        return list(plain(self.variables["groups"]["all"]))

    def hosts_matching(self, pattern: str) -> list[str]:
        return list(plain(self._lookup("inventory_hostnames").run([pattern], self.variables)))

    def _lookup(self, name: str) -> Any:
        action = self._action
        return action._shared_loader_obj.lookup_loader.get(
            f"ansible.builtin.{name}", loader=action._loader, templar=action._templar
        )

    def render(
        self, file: Path, host: str, defaults: dict[str, Any], item: dict[str, Any], role: Path
    ) -> str:
        """As a template task of that role would for that host. Values from a node stay text."""
        own, variables = self._action._task, self.variables
        if host != self.host:
            other = variables["hostvars"]._inventory.get_host(host)
            variables = own.get_variable_manager().get_vars(own.get_play(), other, own)
        variables = {**wrap_var(defaults), **variables, "item": wrap_var(item)}
        variables["ansible_search_path"] = [str(role), *self.variables["ansible_search_path"]]
        try:
            return str(plain(self._lookup("template").run([str(file)], variables)[0] or ""))
        except AnsibleError as error:
            raise GpuherdError(str(error)) from error

    def tags(self) -> Tags:
        return Tags(
            only=plain(self.variables["ansible_run_tags"]),
            skipped=plain(self.variables["ansible_skip_tags"]),
            inherited=tuple(map(str, plain(self._action._task.get_play().tags))),
        )

    def run_module(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        in_collection = type(self._action).__module__.startswith("ansible_collections.")
        result = plain(
            self._action._execute_module(
                module_name=f"gpuherd.cluster.{name}"
                if in_collection and "." not in name
                else name,
                module_args=arguments,
                task_vars=self.variables,
            )
        )
        # Keeping the discovered interpreter saves every later task two remote calls.
        key = "discovered_interpreter_python"
        if key in result.get("ansible_facts", {}):
            self.facts[key] = result["ansible_facts"][key]
        return dict(result)

    def require_module(self, name: str, arguments: dict[str, Any]) -> Result:
        """A lost connection fails the task, where Ansible would only mark the host unreachable."""
        try:
            return self.run_module(name, arguments)
        except AnsibleError as error:
            raise GpuherdError(str(error)) from error

    def push(self, path: Path) -> str:
        """Returns its path on the node, in a folder that Ansible removes after the task."""
        folder = self._action._connection._shell.tmpdir or self._action._make_tmp_path()
        return str(self._action._transfer_file(str(path), f"{folder.rstrip('/')}/{path.name}"))

    def ssh_route(self) -> Route | None:
        connection = self._action._connection
        if connection.transport != "ssh":
            return None
        option, become = connection.get_option, connection.become
        flags = {"-p": "port", "-l": "remote_user", "-i": "private_key_file"}
        options = [f"{flag}{option(name)}" for flag, name in flags.items() if option(name)]
        for name in ("ssh_args", "ssh_common_args", "ssh_extra_args"):
            options += shlex.split(option(name) or "")
        return Route(
            program=plain(option("ssh_executable")),
            options=plain([*options, f"-oConnectTimeout={option('timeout')}"]),
            host=plain(option("host")),
            has_password=bool(option("password")),
            has_sudo_password=not become or bool(become.get_option("become_pass")),
        )

    def notice_dead_connections(self) -> None:
        """An install may take an hour, but sshd answers throughout unless the node is frozen.

        The tasks that follow share the connection that this one opens.
        """
        connection = self._action._connection
        if connection.transport == "ssh":
            own = connection.get_option("ssh_extra_args") or ""
            connection.set_option("ssh_extra_args", f"{own} {KEEP_ALIVE}")

    def checks_host_keys(self) -> bool:
        return bool(constants.HOST_KEY_CHECKING)

    def give_up_become(self) -> None:
        self._action._connection.set_become_plugin(None)

    def show(self, text: str) -> None:
        self._action._display.display(text)

    def warn(self, text: str) -> None:
        self._action._display.warning(f"{self.host}: {text}")
