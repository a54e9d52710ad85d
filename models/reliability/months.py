"""Calendar months in UTC, written as `2025-07`."""

from datetime import UTC, datetime
from functools import cache

DAY_S = 86_400


def month_of(moment: datetime) -> str:
    return f"{moment.year}-{moment.month:02}"


def month_at(time_s: float) -> str:
    return _month_of_day(time_s // DAY_S)


@cache
def _month_of_day(day: float) -> str:
    return month_of(datetime.fromtimestamp(day * DAY_S, UTC))


def month_number(month: str) -> int:
    """Counted so that the remainder by 12 is 0 in January."""
    return int(month[:4]) * 12 + int(month[5:]) - 1


@cache
def add_months(month: str, count: int) -> str:
    year, index = divmod(month_number(month) + count, 12)
    return f"{year}-{index + 1:02}"


def months_from(first: str, last: str) -> list[str]:
    """Both ends included."""
    return [add_months(first, step) for step in range(month_number(last) - month_number(first) + 1)]


def start_of(month: str) -> datetime:
    return datetime(int(month[:4]), int(month[5:]), 1, tzinfo=UTC)


def end_of(month: str) -> datetime:
    return start_of(add_months(month, 1))


def closing_s(month: str, closes_after_days: int) -> float:
    """The moment at which a month stops being provisional."""
    return end_of(month).timestamp() + closes_after_days * DAY_S
