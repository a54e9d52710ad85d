"""Turns a report's contents into its page."""

from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from schemas.settings.reliability import ReliabilitySettings
from streams.plurals import counted
from streams.sinks.report import charts, wording
from streams.sinks.report.attention import concerns
from streams.sinks.report.contents import Report
from streams.sinks.whole_file import whole_file

MOST_CONCERNS = 20
"""Beyond the critical ones, which are all listed."""
MOST_FAULT_PLOTS = 100
MOST_COMPONENTS = 40
MOST_RECORDINGS = 20

_FILTERS = (
    wording.chance, wording.chapter_name, wording.day, wording.duration, wording.fault_title, wording.minute,
    wording.month_name, wording.number, wording.percent, wording.sentence, wording.some_of, counted,
)  # fmt: skip


def write_report(report: Report, rules: ReliabilitySettings, path: Path) -> None:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update({function.__name__: function for function in _FILTERS})
    templates.globals.update(charts=charts, measures=wording.MEASURES)
    found = concerns(report)
    shown = MOST_CONCERNS + sum(concern.severity == "critical" for concern in found)
    with whole_file(path) as partial, charts.chart_style():
        page = templates.get_template("report.html").render(
            report=report,
            concerns=found[:shown],
            more_concerns=found[shown:],
            most_fault_plots=MOST_FAULT_PLOTS,
            most_components=MOST_COMPONENTS,
            most_recordings=MOST_RECORDINGS,
            fault_charts=charts.FaultCharts(),
            rules=rules,
            version=version("qarwatch"),
        )
        partial.write_text(page, encoding="utf-8")
