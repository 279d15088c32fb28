"""The MPI test, one round at a time."""

from ansible.errors import AnsibleError
from pydantic import TypeAdapter, ValidationError

from gpuherd.play.journal import Record, Run, site_of
from gpuherd.play.task import Result, Task
from gpuherd.play.time_limit import OutOfTime, time_limit
from gpuherd.verify import orders
from gpuherd.verify.casebook import Casebook
from gpuherd.verify.conductor import conduct
from gpuherd.verify.orders import Outcome, Round

SECONDS_BESIDE_ORDERS = 180
OUTCOMES = TypeAdapter(list[Outcome])


def is_wanted(task: Task, run: Run) -> bool:
    is_last_step = run.action == "provision" and run.options.verify
    return (run.action == "verify" or is_last_step) and not task.is_dry_run


def replay(run: Run, records: dict[str, Record]) -> Round | Casebook:
    """Each task is a new process, so the test is run again on the outcomes so far."""
    script = conduct(site_of(records, run.cluster_of), run.action, run.options.bandwidth)
    try:
        pending = next(script)
        for number in range(1, run.rounds + 1):
            pending = script.send(
                {
                    host: records[host].outcomes.get(number) or [Outcome(ending="lost")] * len(own)
                    for host, own in pending.orders.items()
                }
            )
    except StopIteration as end:
        book: Casebook = end.value
        return book
    return pending


def next_round(task: Task) -> Result:
    run = task.journal.run()
    pending = replay(run, task.journal.records()) if is_wanted(task, run) else None
    if not isinstance(pending, Round):
        return {"hosts": []}
    run.rounds, run.round = run.rounds + 1, pending
    task.journal.save_run(run)
    return {"hosts": list(pending.orders)}


def run_round(task: Task) -> Result:
    run, record = task.journal.run(), task.journal.load(task.host)
    assert run.round is not None
    own, user = run.round.orders[task.host], record.wishes.user(run.round.user)
    arguments = {
        "user": user.name,
        "setup": user.setup,
        "program": orders.program_name(),
        "orders": own,
    }
    if record.latest.error_kind == "become":
        task.give_up_become()
    try:
        with time_limit(SECONDS_BESIDE_ORDERS + sum(order["seconds"] for order in own)):
            result = task.run_module("mpi_test_job", arguments)
        outcomes = OUTCOMES.validate_python(result.get("outcomes", []))
        problem = str(result.get("msg", "the answer was not whole"))
    except (AnsibleError, OutOfTime, ValidationError) as error:
        outcomes, problem = [], str(error) or "no answer in time"
    lost = [Outcome(ending="lost", messages=[problem])] * len(own)
    record.outcomes[run.rounds] = outcomes if len(outcomes) == len(own) else lost
    task.journal.save(record)
    return {}
