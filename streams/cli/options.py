"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from streams.home import Home


def _as_home(ctx: click.Context, param: click.Parameter, path: Path | None) -> "Home":
    from platformdirs import user_data_path

    from streams.home import Home

    return Home(path or user_data_path("qarwatch"))


home_option = click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="QARWATCH_HOME",
    callback=_as_home,
    help="The folder with the store, logs, profiles and qarwatch.toml. By default, your data folder.",
)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
