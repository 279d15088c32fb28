"""Every format that a report can be written in."""

from collections.abc import Callable
from enum import Enum

from gpuherd.reports import html, junit, prometheus, table
from gpuherd.reports.model import Report


class Format(str, Enum):
    TABLE = "table"
    JSON = "json"
    JUNIT = "junit"
    HTML = "html"
    PROMETHEUS = "prometheus"


RENDERERS: dict[Format, Callable[[Report], str]] = {
    Format.TABLE: lambda report: table.render(report).plain + "\n",
    Format.JSON: Report.to_json,
    Format.JUNIT: junit.render,
    Format.HTML: html.render,
    Format.PROMETHEUS: prometheus.render,
}
