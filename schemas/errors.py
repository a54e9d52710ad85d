"""The one exception that users are meant to see."""

from pydantic import ValidationError


class Refusal(Exception):
    """Input or surroundings that qarwatch will not work with. The message gives the cause and the way out."""


def explain(error: ValidationError, most: int = 3) -> str:
    """Pydantic's complaints as one line. Values are left out, since one may be a secret or a megabyte."""
    problems = [
        ": ".join(filter(None, [".".join(map(str, item["loc"])), item["msg"].removeprefix("Value error, ")]))
        for item in error.errors()[:most]
    ]
    return "; ".join(problems)
