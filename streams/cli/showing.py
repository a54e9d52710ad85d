"""Prints stored findings as a table, JSON or CSV."""

import csv
import sys
from collections.abc import Iterable, Mapping

import orjson

from schemas.base import Finding
from schemas.errors import Refusal
from streams.cli.listings import LISTINGS
from streams.cli.terminal import note
from streams.home import Home
from streams.sinks.spreadsheet import as_text
from streams.store.ledger import BOOKKEEPING
from streams.store.listing import documents, searchable_fields

TABLE_ROWS = 50


def show(home: Home, name: str, form: str, equal: Mapping[str, object], limit: int | None) -> None:
    listing = LISTINGS[name]
    if unknown := equal.keys() - searchable_fields(listing.model):
        raise Refusal(f"{name} cannot be filtered by --{min(unknown)}")
    is_filtered = bool(equal)
    if form == "table":
        equal, limit = {**listing.table_only, **equal}, limit or TABLE_ROWS
    if not home.has_store():
        note(f"There is no store in {home.path} yet. `qarwatch run` or `qarwatch up` starts one.")
        _print(name, form, [], limit)
        return
    with home.open_store().reading() as ledger:
        _print(name, form, documents(ledger, listing.model, listing.order, equal, limit), limit, is_filtered)


def _print(name: str, form: str, found: Iterable[str], limit: int | None, is_filtered: bool = False) -> None:
    listing = LISTINGS[name]
    if form == "json":
        _print_json(found)
    elif form == "csv":
        _print_csv(listing.model, found)
    elif findings := [listing.model.model_validate_json(document) for document in found]:
        listing.print(findings)
        if len(findings) == limit:
            note(f"These are the last {limit}. --limit shows more, and --json or --csv all.")
    else:
        print(f"No {name}{' match. Fleets and tails are matched letter for letter' if is_filtered else ''}.")


def _print_json(found: Iterable[str]) -> None:
    output, separator = sys.stdout.buffer, b"\n"
    output.write(b"[")
    for document in found:
        output.write(separator + document.encode())
        separator = b",\n"
    output.write(b"\n]\n")


def _print_csv(model: type[Finding], found: Iterable[str]) -> None:
    fields = [name for name in model.model_fields if name not in BOOKKEEPING]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(fields)
    for record in map(orjson.loads, found):
        writer.writerow([_cell(record.get(name)) for name in fields])


def _cell(value: object) -> object:
    if isinstance(value, list | dict | bool):
        return orjson.dumps(value).decode()
    return as_text(value) if isinstance(value, str) else value
