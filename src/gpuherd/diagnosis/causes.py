"""The findings that an experiment on the node gives, in words."""

import shlex

from gpuherd.model.observation.experiment import Cause, Experiment, Suspect
from gpuherd.model.report import Finding, Topic
from gpuherd.util.text import listed

ID_OF_KIND = {
    "variable": "env.variable",
    "entry": "env.variable",
    "limit": "env.limit",
    "group": "env.group",
    "folder": "env.folder",
    "setting": "file.setting",
    "host_name": "mpi.hosts",
}
# As limits.conf names them: what each limits, and the option of ulimit.
LIMITS = {
    "as": ("bytes of address space", "-v"),
    "cpu": ("seconds of processor time", "-t"),
    "data": ("bytes of data", "-d"),
    "fsize": ("bytes in a file", "-f"),
    "locks": ("file locks", "-x"),
    "memlock": ("bytes of locked memory", "-l"),
    "msgqueue": ("bytes in message queues", "-q"),
    "nofile": ("open files", "-n"),
    "nproc": ("processes and threads", "-u"),
    "sigpending": ("pending signals", "-i"),
    "stack": ("bytes of stack", "-s"),
}


def _limit(cause: Cause) -> str:
    if cause.name not in LIMITS:
        return f"{cause.name} {cause.value}"
    what, option = LIMITS[cause.name]
    amount = "unlimited" if cause.value == "-1" else cause.value
    return f"the limit of {amount} {what} ({cause.name}, ulimit {option})"


def thing(cause: Cause) -> str:
    return {
        "variable": cause.name if cause.value is None else f"{cause.name}={cause.value}",
        "entry": f"{cause.value or 'an empty entry'} on {cause.name}",
        "limit": _limit(cause),
        "group": f"being in group {cause.name}",
        "folder": f"the temporary folder {cause.name}",
        "setting": f"a setting in {cause.name}",
        "host_name": f"the host name {cause.name}",
    }[cause.kind]


def proof(cause: Cause) -> list[str]:
    how = "with another" if cause.kind in ("folder", "host_name") else "without"
    return [
        *(f"it is set in {source}" for source in cause.sources),
        f"the same run passes {how}: {thing(cause)}",
    ]


def _advice(cause: Cause) -> str:
    where = listed(cause.sources) if cause.sources else "the setup line or the start-up files"
    return {
        "limit": f"change it in {where}, or where sshd's own limits are set; then log in again",
        "group": "find the file that this group is denied, with `namei -l`",
        "folder": f"make {shlex.quote(cause.name)} writable, with free space, or set TMPDIR",
        "host_name": "hostnamectl set-hostname NAME, with only letters, digits and hyphens",
    }.get(cause.kind, f"remove or correct it in {where}")


def of_cause(cause: Cause, what: str, user: str, topic: Topic, symptom: list[str]) -> Finding:
    return Finding(
        id=ID_OF_KIND[cause.kind],
        topic=topic,
        user=user,
        fix="manual",
        summary=f"{thing(cause)} makes {what} fail for {user}",
        evidence=[*proof(cause), *symptom],
        advice=_advice(cause),
    )


def _mending(suspect: Suspect) -> str:
    path = shlex.quote(suspect.path)
    if "closed" in suspect.state:
        return f"unless it is meant, open it to the user: see `namei -l {path}`"
    if "mount" in suspect.state or suspect.state == "is full":
        return f"see `findmnt -T {path}` and `df {path}`, and mend the mount"
    return f"install {suspect.package} again" if suspect.package else f"put {path} back"


def _is_named(suspect: Suspect, symptom: list[str]) -> bool:
    stem = suspect.path.rpartition("/")[2].split(".so")[0]
    return bool(stem) and stem in " ".join(symptom)


def blamed(experiment: Experiment, symptom: list[str]) -> list[Suspect]:
    """Healthy nodes have odd files too, so one is blamed only once nothing else is left to try."""
    return [e for e in experiment.suspects if experiment.is_finished or _is_named(e, symptom)]


def of_suspects(
    suspects: list[Suspect], what: str, user: str, topic: Topic, symptom: list[str]
) -> Finding:
    """No trial can put a file back, so the one that the error names is taken for the cause."""
    first = min(suspects, key=lambda each: not _is_named(each, symptom))
    return Finding(
        id="file.damaged",
        topic=topic,
        user=user,
        fix="manual",
        summary=f"{what} fails for {user}, and needs {first.path}, which {first.state}",
        evidence=[*(each.describe() for each in suspects), *symptom],
        advice=_mending(first),
    )


def findings_of(
    experiment: Experiment, what: str, user: str, topic: Topic, symptom: list[str]
) -> list[Finding]:
    if experiment.causes:
        more = [*(each.describe() for each in experiment.suspects), *symptom]
        return [of_cause(cause, what, user, topic, more) for cause in experiment.causes]
    suspects = blamed(experiment, symptom)
    return [of_suspects(suspects, what, user, topic, symptom)] if suspects else []
