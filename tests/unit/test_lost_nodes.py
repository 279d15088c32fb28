"""A step's failure tells whether its node still answers. The texts are ansible-core 2.16's."""

from types import SimpleNamespace

import pytest
from ansible.errors import AnsibleError

from gpuherd.model.observation import Contact
from gpuherd.model.settings import HostSettings
from gpuherd.play import recording, role_calls
from gpuherd.play.journal import Journal, Record
from gpuherd.util.errors import GpuherdError

NO_BANNER = "Failed to connect to the host via ssh: Connection timed out during banner exchange"
NO_PROMPT = "Timeout (62s) waiting for privilege escalation prompt:"


@pytest.mark.parametrize(
    ("step", "text", "is_lost"),
    [
        ("user_env/exports", NO_PROMPT, True),
        ("gpu_access/wrapper", NO_BANNER, True),
        ("mpi/keys", "The action failed to execute in the expected time frame (120)", True),
        ("reboot", NO_BANNER, False),
        ("user_env/exports", "cannot edit /etc/bash.bashrc: Read-only file system", False),
    ],
)
def test_only_a_node_that_went_silent_gets_no_more_steps(tmp_path, step, text, is_lost):
    journal = Journal(tmp_path)
    journal.save(Record(host="n1", settings=HostSettings(), latest=Contact()))
    failure = {"ansible_failed_task": {"name": "A task"}, "ansible_failed_result": {"msg": text}}
    task = SimpleNamespace(host="n1", journal=journal, variables=failure, arguments={"step": step})

    role_calls.record_failure(task)

    record = journal.load("n1")
    assert (record.is_lost, record.is_stopped, record.failed_steps) == (is_lost, is_lost, [step])
    assert record.latest.error_kind == ("timeout" if is_lost else None)


@pytest.mark.parametrize(
    ("text", "kind"),
    [(NO_PROMPT, "timeout"), (NO_BANNER, "connection"), ("Missing sudo password", None)],
)
def test_a_call_for_the_record_tells_the_same(text, kind):
    def run_module(*_):
        raise AnsibleError(text)

    run = SimpleNamespace(holder=recording.this_run("repair"))
    task = SimpleNamespace(run_module=run_module, journal=SimpleNamespace(run=lambda: run))
    record = Record(host="n1", settings=HostSettings(), latest=Contact())

    with pytest.raises(GpuherdError):
        recording.with_lock(task, record, "change_record")

    assert (record.is_lost, record.latest.error_kind) == (kind is not None, kind)
