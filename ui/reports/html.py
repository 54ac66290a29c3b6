"""The report as one HTML page that loads nothing and runs no script."""

from collections import Counter
from dataclasses import dataclass
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from assistant.page import page_of
from assistant.triage.report import Report, counted
from ui.reports import layout
from ui.reports.inert import inert

MAX_DETAILED = 300
# The page's palette has this many colours; further logs share one more.
_COLOURED_LOGS = 7
_OTHER_LOGS = "other logs"


@dataclass(frozen=True, slots=True)
class _Segment:
    """One log's share of a cause's bar."""

    log: str
    colour: int
    count: int


def html_page(report: Report) -> str:
    causes = layout.causes_of(report, MAX_DETAILED)
    totals = Counter(failure.file for group in report.groups for failure in group.failures)
    colours = {log: at for at, (log, _) in enumerate(totals.most_common(_COLOURED_LOGS))}
    page = _template().render(
        report=report,
        causes=causes,
        legend=_segments(totals, colours),
        bars={cause.number: _segments(cause.group.count_by_file, colours) for cause in causes},
        longest=max((cause.count for cause in causes), default=1),
        layout=layout,
        counted=counted,
        page_of=page_of,
    )
    return inert(page)


def _segments(counts: Counter[str], colours: dict[str, int]) -> list[_Segment]:
    segments = [_Segment(log, colour, counts[log]) for log, colour in colours.items() if counts[log]]
    others = counts.total() - sum(segment.count for segment in segments)
    return segments + ([_Segment(_OTHER_LOGS, _COLOURED_LOGS, others)] if others else [])


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("ui.reports", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html.jinja")
