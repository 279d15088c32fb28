"""Drift runs on made-up clusters, with a real store."""

from datetime import datetime, timezone

from gpuherd.diagnosis.site import Site
from gpuherd.drift import nightly
from gpuherd.observation import Contact
from gpuherd.reports.model import Report
from gpuherd.wishes import RunOptions, Wishes
from tests.unit import sites


def night(store, nodes, down=(), unseen=(), wishes=None, **options):
    """`down` nodes do not answer, and `unseen` ones are outside --limit."""
    up = sites.site(nodes, [*down, *unseen], **wishes or {})
    refused = dict.fromkeys(down, Contact(error="Connection refused", error_kind="connection"))
    site = Site(up.contacts | refused, up.wishes | dict.fromkeys(down, Wishes()), up.cluster_of)
    health = Report(
        action="drift",
        limit=",".join(nodes) if unseen else None,
        created=datetime.now(timezone.utc),
        nodes={name: site.report(name) for name in site.contacts},
    )
    return nightly.run(store, health, site, None, RunOptions(**options))


def differences(report, comparison):
    found = {
        name: [(d.field, d.old, d.new) for d in node.differences if d.comparison == comparison]
        for name, node in report.nodes.items()
    }
    return {name: own for name, own in found.items() if own}


def without(nodes, *names):
    return {name: seen for name, seen in nodes.items() if name not in names}
