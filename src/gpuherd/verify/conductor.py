"""The whole test: for each cluster and job user, build, launch, and narrow a failure down."""

from collections.abc import Sequence
from dataclasses import replace

from gpuherd.diagnosis.judge import no_kernel_note
from gpuherd.diagnosis.rules import gpu
from gpuherd.diagnosis.rules.mpi import no_ssh_client
from gpuherd.diagnosis.site import Site
from gpuherd.model.report import Action, Job
from gpuherd.policy.cluster import Cluster
from gpuherd.policy.trust import is_rank_user
from gpuherd.util.text import listed
from gpuherd.verify import experiments, orders, slurm, verdicts
from gpuherd.verify.bandwidth import measure
from gpuherd.verify.casebook import Casebook
from gpuherd.verify.narrowing import Search
from gpuherd.verify.orders import Round, Script
from gpuherd.verify.team import Team
from gpuherd.verify.transcript import Transcript

# One fault can hide another, so the nodes that are left are searched again.
MOST_SEARCHES = 3
WITHOUT_SSH = ("--mca", "plm_rsh_agent", "/bin/false")
NOT_IN_JOB = "It was not in the MPI job of {}."


def conduct(site: Site, action: Action, bandwidth: bool) -> Script[Casebook]:
    book = Casebook({name: site.report(name).findings for name in site.nodes})
    for cluster in site.clusters:
        for place, (user, names) in enumerate(_nodes_by_user(cluster, action).items()):
            team = Team(cluster, user, tries_nccl=action == "burn")
            yield from _test(team, names, book, bandwidth and place == 0)
    return book


def _nodes_by_user(cluster: Cluster, action: Action) -> dict[str, list[str]]:
    """site.yml tries only what it has set up."""
    nodes: dict[str, list[str]] = {}
    for name, node in cluster.members.items():
        for user in node.seen.users:
            is_managed = is_rank_user(node, user) and node.settings.mode("mpi") == "manage"
            if (action in ("verify", "burn") or is_managed) and not user.is_service:
                nodes.setdefault(user.name, []).append(name)
    return nodes


def _blame_name(team: Team, name: str, book: Casebook) -> None:
    """Unless the check has: as a twin's name, or by an experiment as this user."""
    finding = verdicts.unusable_name(team.member(name).hostname)
    is_proved = any(each.user for each in book.causes(name, team.user, [finding.id]))
    if is_proved and book.explain([name], team.user, [finding.id], finding.evidence):
        return
    if not book.causes(name, team.user, ["cluster.duplicate_identity"]):
        book.add(name, finding)


def _prepare(team: Team, names: Sequence[str], book: Casebook) -> Script[list[str]]:
    """Returns the nodes that have the program."""
    ready: list[str] = []
    unbuilt: list[str] = []
    for name in names:
        user, member = team.cluster.nodes[name].user(team.user), team.member(name)
        if not member.has_usable_name:
            _blame_name(team, name, book)
        elif user and user.mpi and user.mpi.launcher:
            (ready if orders.program_name() in user.mpi.test_jobs else unbuilt).append(name)
    if unbuilt:
        outcomes = yield Round(user=team.user, orders={name: [orders.build()] for name in unbuilt})
        for name, (outcome,) in outcomes.items():
            if outcome.succeeded:
                ready.append(name)
            else:
                is_lost = outcome.ending == "lost"
                book.add(
                    name,
                    verdicts.lost(outcome) if is_lost else verdicts.not_built(team.user, outcome),
                )
    return [name for name in names if name in ready]


def _lacks_ssh(team: Team, name: str, result: Transcript) -> bool:
    user = team.cluster.nodes[name].user(team.user)
    has_ssh = user and user.session and user.session.commands.get("ssh")
    return not has_ssh and "plm_rsh_agent" in " ".join(result.outcome.messages)


def _run_until_complete(team: Team, names: list[str], book: Casebook) -> Script[Transcript | None]:
    """Takes the nodes at fault out of `names`."""
    for searches in range(MOST_SEARCHES + 1):
        if not team.ranks(names):
            break
        result = yield from team.run(names)
        if result.completed:
            return result
        if len(names) == 1 and _lacks_ssh(team, names[0], result):
            # Open MPI wants to find ssh even for a job on one node, which never runs it.
            team.mpirun_options = WITHOUT_SSH
            book.add(names[0], no_ssh_client(team.user, result.symptom()))
            result = yield from team.run(names)
            if result.completed:
                return result
        if searches < MOST_SEARCHES:
            suspects = yield from Search(team, book).suspects(names, result)
        else:
            suspects = set()
            yield from team.sweep(names, result.outcome)
        if not suspects:
            for name in names:
                book.add(
                    name, verdicts.unexplained(team.user, "on all nodes together", result.symptom())
                )
            break
        names[:] = [name for name in names if name not in suspects]
    return None


def _test(team: Team, everyone: list[str], book: Casebook, bandwidth: bool) -> Script[None]:
    names = yield from _prepare(team, everyone, book)
    if not team.ranks(everyone):
        return
    if team.cluster.roster.uses_srun and names:
        yield from _test_in_slurm(team, everyone, names, book, bandwidth)
        return
    result = yield from _run_until_complete(team, names, book)
    yield from _conclude(team, everyone, names, result, book, bandwidth)


def _test_in_slurm(
    plain: Team, everyone: list[str], ready: list[str], book: Casebook, bandwidth: bool
) -> Script[None]:
    submitter = plain.launcher(ready)
    outcomes = yield Round(user=plain.user, orders={submitter: [slurm.ASK]})
    (answer,) = outcomes[submitter]
    if not answer.succeeded:
        for name in plain.ranks(ready):
            book.add(name, verdicts.no_allocation(plain.user, answer.messages[:3]))
        return
    offer = slurm.Offer.read(answer.lines)
    team = slurm.SlurmTeam(
        plain.cluster, plain.user, tries_nccl=plain.tries_nccl, offer=offer, submitter=submitter
    )
    groups = team.idle_by_partition(everyone)
    tried = {name for group in groups.values() for name in group}
    not_free = [name for name in team.ranks(everyone) if name not in tried]
    for name in not_free:
        node = team.slurm_node(name)
        why = f"has it as {node.state} in {listed(node.partitions)}" if node else "does not list it"
        book.notes[name] += [NOT_IN_JOB.format(team.user), f"Slurm {why}."]
    for partition, group in groups.items():
        own, names = replace(team, partition=partition), [each for each in group if each in ready]
        result = (yield from slurm.run_until_complete(own, names, book)) if names else None
        yield from _conclude(own, group, names, result, book, bandwidth)
        book.jobs[-1].partition, book.jobs[-1].not_free = partition, not_free


def _conclude(
    team: Team,
    everyone: list[str],
    names: list[str],
    result: Transcript | None,
    book: Casebook,
    bandwidth: bool,
) -> Script[None]:
    left_out = [name for name in everyone if name not in names]
    job = Job(cluster=team.cluster.name, user=team.user, passed=False, left_out=left_out)
    book.jobs.append(job)
    for name in left_out:
        book.notes[name].append(NOT_IN_JOB.format(team.user))
    if result is None:
        return
    job.launcher, job.ranks = team.launcher(names), [result.ranks[n] for n in sorted(result.ranks)]
    job.passed = (yield from _judge_ranks(team, job, book)) and not left_out
    if bandwidth:
        yield from measure(team, names, job, book)


def _is_hidden(team: Team, job: Job, name: str) -> bool:
    """The check then passes on the health command's result, which no rank of mpirun shares."""
    user = team.cluster.nodes[name].user(job.user)
    is_second_hand = bool(user and user.probe and user.probe.health_age is not None)
    return is_second_hand and not team.cluster.roster.uses_srun


def _judge_ranks(team: Team, job: Job, book: Casebook) -> Script[bool]:
    failures = [(rank, each) for rank in job.ranks if (each := verdicts.of_rank(job.user, rank))]
    new = {
        rank.node: verdicts.hidden_from_ranks(job.user, finding.evidence)
        if _is_hidden(team, job, rank.node)
        else finding
        for rank, finding in failures
        if not book.explain([rank.node], job.user, book.cuda_ids(rank.node), finding.evidence)
    }
    # Beside a scheduler, an experiment's mpirun could meet another's job.
    unknown: dict[experiments.Hosts, list[str]] = {
        (name,): each.evidence
        for name, each in new.items()
        if each.id == "cuda.unexplained" and not team.cluster.roster.uses_srun
    }
    found = yield from experiments.explain(team, unknown, "cuda")
    for name, finding in new.items():
        is_full = "out of memory" in " ".join(finding.evidence)
        held = is_full and gpu.held_by(team.cluster.nodes[name], finding.evidence)
        for each in found.get(name, [held or finding]):
            book.add(name, each)
    for rank in job.ranks:
        for index in (index for index, result in rank.kernels.items() if result == "in_use"):
            book.notes[rank.node].append(no_kernel_note(index, "in_use"))
    return not failures
