"""One fleet's months, forecast, chapters and components."""

from deploy.grafana.source.panels import (
    Json,
    chosen,
    colour,
    column,
    dashboard,
    graph,
    percent,
    sql,
    stat,
    table,
    variable,
)
from deploy.grafana.source.shared_parts import FLEET_NAMES

_FLEET = chosen("fleet")
_IN_RANGE = f"{_FLEET} AND $__timeFilter(month_start)"
_LATEST_CLOSED = f"(SELECT max(month) FROM v_rates WHERE ata IS NULL AND NOT provisional AND {_FLEET})"
_LATEST = f"FROM v_rates WHERE ata IS NULL AND {_FLEET} AND month = {_LATEST_CLOSED}"
_NEXT = f"FROM v_forecasts WHERE current AND horizon = 1 AND {_FLEET}"
_CHAPTER = "coalesce(ata, 'all') = ANY(ARRAY[${chapter:sqlstring}]::text[])"

_HISTORY_STYLE = [
    column("Month", color=colour("blue")),
    column("12 months", color=colour("gray"), custom_showPoints="never"),
    column("Alert level", color=colour("red"), custom_showPoints="never", custom_lineWidth=1),
]
_BAND_EDGE = {"color": colour("light-blue"), "custom_lineWidth": 0, "custom_showPoints": "never"}


def _history(measure: str, condition: str) -> Json:
    return sql(f"""SELECT month_start AS time, {measure} AS "Month", {measure}_12m AS "12 months",
    {measure}_alert_level AS "Alert level" FROM v_rates
    WHERE {condition} AND NOT provisional AND {_IN_RANGE} ORDER BY 1""")


RELIABILITY = dashboard(
    "reliability",
    "Reliability",
    ("now-15M", "now+3M"),
    [
        variable("fleet", FLEET_NAMES),
        variable(
            "chapter",
            f"SELECT coalesce(ata, 'all') FROM v_rates WHERE {_FLEET} GROUP BY ata ORDER BY ata NULLS FIRST",
        ),
    ],
    [
        stat("MDR, latest closed month", sql(f"SELECT 100 * mdr {_LATEST}"), "percent", decimals=2),
        stat("MDR over 12 months", sql(f"SELECT 100 * mdr_12m {_LATEST}"), "percent", decimals=2),
        stat("Forecast for the month after", sql(f"SELECT 100 * mdr {_NEXT}"), "percent", decimals=2),
        stat(
            "Chance of missing the target",
            sql(f"SELECT chance_of_missing_target {_NEXT}"),
            "percentunit",
            0.5,
        ),
    ],
    [
        graph(
            "Dispatch reliability in closed months, and the forecast with its 90 % interval",
            _history("mdr", "ata IS NULL"),
            sql(f"""SELECT month_start AS time, mdr AS "Forecast", low AS "Low", high AS "High", target AS "Target"
            FROM v_forecasts WHERE (current OR horizon = 1) AND {_IN_RANGE} ORDER BY 1"""),
            unit="percentunit",
            fields=[
                *_HISTORY_STYLE,
                column("Forecast", color=colour("light-blue"), custom_lineStyle={"fill": "dash"}),
                column("High", **_BAND_EDGE, custom_fillBelowTo="Low", custom_fillOpacity=20),
                column("Low", **_BAND_EDGE),
                column("Target", color=colour("green"), custom_showPoints="never"),
            ],
        )
    ],
    [
        graph(title, _history(measure, _CHAPTER), fields=_HISTORY_STYLE)
        for title, measure in [
            ("Crew reports per 100 h, chosen chapter", "crew_reports_per_100h"),
            ("Unscheduled work per 100 h, chosen chapter", "unscheduled_per_100h"),
        ]
    ],
    [
        graph(
            "Delays and cancellations by chapter",
            sql(f"""SELECT month_start AS time, ata AS metric, coalesce(delays, 0) + coalesce(cancellations, 0)
            AS interruptions FROM v_rates WHERE ata IS NOT NULL AND (delays > 0 OR cancellations > 0)
            AND {_IN_RANGE} ORDER BY 1"""),
            bars=True,
        ),
        table(
            "Chapters in the latest closed month",
            f"""SELECT ata AS "ATA", delays AS "Delays", cancellations AS "Cancellations",
            crew_reports AS "Crew reports", unscheduled AS "Unscheduled",
            array_to_string(exceeded, ', ') AS "Past alert level" FROM v_rates
            WHERE ata IS NOT NULL AND {_FLEET} AND month = {_LATEST_CLOSED}
            ORDER BY cardinality(exceeded) DESC, mdr, crew_reports DESC""",
        ),
    ],
    [
        table(
            "Months",
            f"""SELECT month AS "Month", flight_hours AS "Flight hours", departures AS "Departures",
            delays AS "Delays", cancellations AS "Cancellations", mdr AS "MDR", mdr_3m AS "3 months",
            concat_ws(', ', CASE WHEN provisional THEN 'provisional' END, CASE WHEN restated THEN 'restated' END,
            CASE WHEN hours_source = 'recordings' THEN 'hours from recordings' END) AS "Notes"
            FROM v_rates WHERE ata IS NULL AND {_IN_RANGE} ORDER BY 1 DESC""",
            column("Flight hours", decimals=0),
            *percent("MDR", "3 months"),
        ),
        table(
            "Repeat defects",
            f"""SELECT tail AS "Tail", ata AS "ATA", occasions AS "Write-ups", first AS "First", last AS "Last"
            FROM v_repeats WHERE {_IN_RANGE} ORDER BY last DESC LIMIT 1000""",
        ),
    ],
    [
        table(
            "Components",
            f"""SELECT part AS "Part", unscheduled_removals AS "Unscheduled removals", mtbur_h AS "MTBUR, h",
            mtbf_h AS "MTBF, h", mtbur_is_lower_bound OR mtbf_is_lower_bound AS "Lower bound",
            no_fault_found_share AS "No fault found", quarter_start AS "Quarter from",
            expected_removals AS "Expected", low || ' to ' || high AS "90 % interval", note AS "Note"
            FROM v_components WHERE {_FLEET} ORDER BY expected_removals DESC NULLS LAST LIMIT 1000""",
            column("MTBUR, h", decimals=0),
            column("MTBF, h", decimals=0),
            column("Expected", decimals=1),
            *percent("No fault found", decimals=0),
        )
    ],
)
