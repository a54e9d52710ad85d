"""The SQL views that dashboards read, in PostgreSQL. docs/dashboards.md lists them.

Users' queries depend on these columns: add new ones at the end of a view, and change none.
"""

from sqlalchemy import Connection, text

READER_ROLE = "qarwatch_reader"

# PostgreSQL's JSON refuses the escape for NUL, which a producer may put in a file's name.
_DOCUMENT = r"replace(t.document, '\u0000', '\ufffd')::jsonb"


def _findings(table: str, indexed: str, fields: str) -> str:
    """The standing findings. A filter on an `indexed` column is applied before any document is parsed."""
    columns = "".join(f"t.{name}, " for name in indexed.split())
    return (
        f"SELECT t.id, to_timestamp(t.revision / 1000.0) AS changed, {columns}d.* "
        f"FROM {table} t, jsonb_to_record({_DOCUMENT}) AS d({fields}) WHERE NOT t.withdrawn"
    )


def _monthly(findings: str) -> str:
    """With `month` as a time too, for a graph's axis."""
    return f"SELECT (f.month || '-01 00:00Z')::timestamptz AS month_start, f.* FROM ({findings}) f"


VIEWS = {
    "v_recordings": _findings(
        "recordings", "tail status start", "fleet text, profile text, source text, duration_s int, error text"
    ),
    "v_flights": _findings(
        "flights",
        "tail fleet takeoff airborne_s",
        """source text, complete bool, burn_kg float8, valid_share float8, dead_channels text[],
        checks jsonb, unexplained_kg_h jsonb""",
    ),
    "v_checks": """
        SELECT f.id AS flight, f.tail, f.fleet, f.takeoff, f.airborne_s, c.*
        FROM v_flights f, jsonb_to_recordset(f.checks) AS c(name text, coverage float8, reason text)""",
    "v_faults": _findings(
        "faults",
        "tail fleet flight kind severity onset",
        """place text, source text, onset_s int, detected_s int, lost_kg float8, evidence text,
        rate_kg_h float8, trace jsonb, prognosis jsonb""",
    ),
    "v_fault_traces": """
        SELECT f.id AS fault, f.tail, f.fleet, t.label, t.unit, p.time_s, p.value
        FROM v_faults f, jsonb_to_record(f.trace) AS t(label text, unit text, times_s int[], "values" float8[]),
            unnest(t.times_s, t."values") AS p(time_s, value)""",
    "v_alerts": _findings(
        "alerts",
        "kind family severity fleet tail state is_open outcome flown_since time opened_at",
        "closed_at timestamptz, summary text, detail text, source text, handled_by text, note text",
    ),
    "v_deliveries": _findings(
        "deliveries",
        "subscriber alert status attempts queued_at",
        "change text, summary text, sent_at timestamptz, error text",
    ),
    "v_aircraft": _findings(
        "aircraft",
        "tail fleet",
        """heard_at timestamptz, recorded_at timestamptz, valid_share float8, dead_channels text[],
        leak_check_coverage float8""",
    ),
    "v_rates": _monthly(
        _findings(
            "rates",
            "fleet month ata provisional mdr",
            """flight_hours float8, departures bigint, delays bigint, cancellations bigint,
            delay_minutes float8, crew_reports bigint, unscheduled bigint,
            mdr_3m float8, mdr_12m float8, mdr_alert_level float8,
            crew_reports_per_100h float8, crew_reports_per_100h_3m float8,
            crew_reports_per_100h_12m float8, crew_reports_per_100h_alert_level float8,
            unscheduled_per_100h float8, unscheduled_per_100h_3m float8,
            unscheduled_per_100h_12m float8, unscheduled_per_100h_alert_level float8,
            exceeded text[], restated bool, hours_source text""",
        )
    ),
    "v_forecasts": _monthly(
        _findings(
            "forecasts",
            "fleet month horizon current mdr",
            """low float8, high float8, model text, as_of text, target float8,
            chance_of_missing_target float8, actual float8, error float8""",
        )
    ),
    "v_repeats": _monthly(
        _findings("repeats", "fleet month tail ata", "occasions int, first timestamptz, last timestamptz")
    ),
    "v_components": _findings(
        "components",
        "fleet part",
        """as_of_month text, quarter_start text, quarter_end text, expected_removals float8, low int,
        high int, window_months int, unscheduled_removals int, no_fault_found_share float8,
        mtbur_h float8, mtbur_is_lower_bound bool, mtbf_h float8, mtbf_is_lower_bound bool, note text""",
    ),
    "v_rejects": _findings("rejects", "", "origin text, reason text"),
}


def create_views(connection: Connection) -> None:
    """Creates or updates the views, and lets the reader's role read them if there is one. Skips SQLite."""
    if connection.dialect.name != "postgresql":
        return
    for name, query in VIEWS.items():
        connection.exec_driver_sql(f"CREATE OR REPLACE VIEW {name} AS {query}")
    if connection.scalar(text("SELECT to_regrole(:role)"), {"role": READER_ROLE}):
        connection.exec_driver_sql(f"GRANT SELECT ON {', '.join(VIEWS)} TO {READER_ROLE}")


def drop_views(connection: Connection) -> None:
    """For a migration that alters a table under them."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"DROP VIEW IF EXISTS {', '.join(VIEWS)}")
