"""Timing copies and links, and timing the slow ones again, alone."""

from gpuherd.reports.model import Copy, Job
from gpuherd.verify import outliers, verdicts
from gpuherd.verify.casebook import Casebook
from gpuherd.verify.orders import Script
from gpuherd.verify.team import Team

SECONDS_EACH, TIMES_AGAIN = 3, 2


def measure(team: Team, names: list[str], job: Job, book: Casebook) -> Script[None]:
    gpus = {rank.node: rank.devices for rank in job.ranks}
    kind_of = {name: "".join(devices[:1]) for name, devices in gpus.items()}

    def gpu_name(copy: Copy) -> str:
        return "".join(gpus[copy.node][copy.gpu : copy.gpu + 1])

    arguments, seconds = ["--bandwidth"], SECONDS_EACH * len(job.ranks)
    for _ in range(TIMES_AGAIN + 1):
        result = yield from team.run(names, ["--no-gpu", *arguments], seconds)
        if not result.completed:
            yield from team.sweep(names, result.outcome)
            for name in gpus:
                book.add(
                    name, verdicts.unexplained(team.user, "in the bandwidth test", result.symptom())
                )
            job.passed = False
            return
        for rank in (rank for rank in result.ranks.values() if rank.error):
            book.notes[rank.node].append(f"Its copies could not be timed: {rank.error}")
        job.links = outliers.best_links(job.links, result.links)
        job.copies = outliers.best_copies(job.copies, result.copies)
        links, copies = (
            outliers.slow_links(job.links, kind_of),
            outliers.slow_copies(job.copies, gpu_name),
        )
        if not (links or copies):
            return
        ways = list(links)[: outliers.MOST_LINKS_TIMED_AGAIN]
        hosts = {name: team.member(name).short_name for name in names}
        arguments = [word for one, other in ways for word in ("--link", hosts[one], hosts[other])]
        arguments += [word for name in copies for word in ("--copy", hosts[name])]
        seconds = SECONDS_EACH * (len(ways) + len(copies))
    timed_again = {(link.sender, link.receiver) for link in result.links}
    confirmed = {way: text for way, text in links.items() if way in timed_again}
    for name, finding in outliers.link_findings(confirmed, len(gpus)):
        book.add(name, finding)
    for name, evidence in copies.items():
        book.add(name, verdicts.slow_copy(evidence))
