"""The dashboards against the models that Grafana Labs generates from Grafana's schema."""

import json
import re
from enum import Enum
from importlib import import_module
from types import NoneType
from typing import Literal, Union, get_args, get_origin, get_type_hints

import pytest
import yaml
from grafana_foundation_sdk.models import dashboard as schema
from grafana_foundation_sdk.models import prometheus, units

from deploy.grafana.source.__main__ import FOLDER, files

BOARDS = {path.stem: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))}
each_board = pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)


def fields_of(model):
    """By their names in JSON."""
    return {
        re.sub(r"_(.)", lambda match: match[1].upper(), name.removesuffix("_val")): hint
        for name, hint in get_type_hints(model).items()
    }


def misfit(value, hint, path=""):
    """Says where a value breaks a type, if it does. A key that the type lacks does."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Union:
        misfits = [misfit(value, part, path) for part in parts]
        return all(misfits) and max(misfits, key=len)
    if origin is list and isinstance(value, list):
        return first(misfit(item, parts[0], f"{path}[]") for item in value)
    if origin is dict and isinstance(value, dict):
        return first(misfit(item, parts[1], f"{path}.{key}") for key, item in value.items())
    if origin is None and hint is not object and isinstance(value, dict) and (fields := fields_of(hint)):
        return first(
            misfit(item, fields[key], f"{path}.{key}") if key in fields else f"{path}.{key} is unknown"
            for key, item in value.items()
        )
    return None if is_plain(value, hint) else f"{path} is not {hint}"


def is_plain(value, hint):
    if get_origin(hint):
        return get_origin(hint) is Literal and value in get_args(hint)
    if issubclass(hint, Enum):
        return value in [member.value for member in hint]
    return hint in (object, str, bool, int, float, NoneType) and isinstance(
        value, (int, float) if hint is float else hint
    )


def first(misfits):
    return next(filter(None, misfits), None)


def panel_misfit(panel):
    custom = import_module(f"grafana_foundation_sdk.models.{panel['type']}")
    settings = [panel["fieldConfig"]["defaults"]]
    for override in panel["fieldConfig"]["overrides"]:
        for one in override["properties"]:
            name = one["id"].removeprefix("custom.")
            settings.append({name: one["value"]} if name == one["id"] else {"custom": {name: one["value"]}})
    known_units = {None, *(unit for unit in vars(units).values() if isinstance(unit, str))}
    return first(
        [
            misfit(panel | {"targets": []}, schema.Panel),
            # The PostgreSQL data source publishes no model of its queries.
            *(misfit(query, prometheus.Dataquery) for query in panel["targets"] if "expr" in query),
            *(misfit(each, schema.FieldConfig) for each in settings),
            *(misfit(each["custom"], custom.FieldConfig) for each in settings if "custom" in each),
            *(
                f"{each['unit']} is no unit"
                for each in settings
                if each.get("unit") not in known_units and not each["unit"].startswith("suffix:")
            ),
        ]
    )


def test_the_files_are_what_the_generator_writes():
    assert {path: path.read_text() for path in FOLDER.iterdir()} == files()


@each_board
def test_a_dashboard_fits_grafanas_schema(board):
    assert not misfit(board | {"panels": []}, schema.Dashboard)
    for panel in board["panels"]:
        assert not panel_misfit(panel), panel["title"]


@pytest.mark.parametrize(
    ("right", "wrong"),
    [('"gridPos"', '"gridpos"'), ('"bars"', '"bar"'), ('"fillOpacity": 80', '"fillOpacity": "80"')],
)
def test_the_schema_check_notices_a_mistake(right, wrong):
    panel = json.dumps(BOARDS["overview"]["panels"][-1])
    assert panel_misfit(json.loads(panel.replace(right, wrong)))


@each_board
def test_a_dashboard_refers_only_to_sources_dashboards_and_variables_that_exist(board):
    provisioned = yaml.safe_load((FOLDER.parent / "provisioning/datasources/qarwatch.yaml").read_text())
    sources = [{"type": source["type"], "uid": source["uid"]} for source in provisioned["datasources"]]
    assert all(query["datasource"] in sources for panel in board["panels"] for query in panel["targets"])
    for name, query in re.findall(r'"/d/qarwatch-(\w+)\?([^"]*)', json.dumps(board)):
        assert set(re.findall(r"var-(\w+)", query)) <= {
            each["name"] for each in BOARDS[name]["templating"]["list"]
        }


@each_board
def test_every_variable_reaches_sql_quoted(board):
    quoted = {f"${{{variable['name']}:sqlstring}}" for variable in board["templating"]["list"]}
    queries = [query.get("rawSql", "") for panel in board["panels"] for query in panel["targets"]]
    queries += [variable["query"] for variable in board["templating"]["list"]]
    assert set(re.findall(r"\$\{[^}]*\}|\$\w+", " ".join(queries))) <= quoted | {"$__timeFilter"}
