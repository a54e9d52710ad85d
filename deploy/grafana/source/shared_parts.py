"""The filters, columns and panels that several dashboards have."""

from deploy.grafana.source.panels import Json, chosen, column, graph, link, promql, sql, stat, variable

FLEET_NAMES = (
    "SELECT fleet FROM v_rates UNION SELECT fleet FROM v_aircraft WHERE fleet IS NOT NULL ORDER BY 1"
)
FLEETS = variable("fleet", FLEET_NAMES, several=True)

IN_FLEETS = f"(fleet IS NULL OR {chosen('fleet')})"
FLOWN_IN_RANGE = f"{IN_FLEETS} AND $__timeFilter(takeoff)"
GRAVEST_FIRST = "array_position(ARRAY['critical', 'warning', 'info'], severity)"

_COLOURS = {"critical": {"color": "red"}, "warning": {"color": "orange"}, "info": {"color": "blue"}}
SEVERITY = column(
    "Severity",
    custom_width=90,
    custom_cellOptions={"type": "color-text"},
    mappings=[{"type": "value", "options": _COLOURS}],
)
TAIL = column("Tail", custom_width=110, links=link("aircraft", tail="Tail"))

WORKERS_UP = stat("Workers up", promql('count(up{job="qarwatch-worker"} == 1) or vector(0)'))


def faults_by(period: str, title: str) -> Json:
    return graph(
        title,
        sql(f"""SELECT date_trunc('{period}', onset, 'UTC') AS time, kind AS metric, count(*) FROM v_faults
        WHERE {IN_FLEETS} AND $__timeFilter(onset) GROUP BY 1, 2 ORDER BY 1"""),
        bars=True,
    )
