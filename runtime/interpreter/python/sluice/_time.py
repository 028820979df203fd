"""A parser for the usual forms of time. It is several times faster than strptime."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Pattern

_DATE_AND_TIME = (
    r"(?:(\d{4}-\d\d-\d\d)[Tt ]|(\d\d/[A-Za-z]{3}/\d{4}):)"
    r"([01]\d|2[0-3]):([0-5]\d):([0-5]\d|60)(?:[.,](\d+))?"
    r"(?:[Zz]| ?([+-])([01]\d|2[0-3]):?([0-5]\d))?"
)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_DAYS_BEFORE_MONTH = (0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365)
_DAYS_BEFORE_1970 = 719_528

# Compiled on first use, so that a script that parses no time need not import re.
_pattern: Pattern[str] | None = None
# Neighbouring events share their date.
_last_date = ""
_last_days: int | None = None


def parse_time(time: str | float | None) -> int | None:
    """Return milliseconds since the Unix epoch, or None if the value is not a time.

    It reads RFC 3339, an access log's `25/Dec/2026:10:00:00 +0000`, and epoch numbers
    in seconds, milliseconds, microseconds or nanoseconds. A time with no zone is UTC.
    """
    global _last_date, _last_days
    text = str(time)
    if ":" not in text:
        return _parse_epoch(text)
    match = (_pattern or _compile()).fullmatch(text)
    if match is None:
        return None
    iso, access, hour, minute, second, fraction, sign, hours, minutes = match.groups("")
    date = iso or access
    if date != _last_date:
        _last_date = date
        _last_days = _parse_iso_date(iso) if iso else _parse_access_date(access)
    if _last_days is None:
        return None
    total = (_last_days * 24 + int(hour)) * 60 + int(minute)
    if sign:
        total -= int(sign + hours) * 60 + int(sign + minutes)
    return total * 60_000 + int(second + (fraction + "000")[:3])


def _compile() -> Pattern[str]:
    import re

    global _pattern
    _pattern = re.compile(_DATE_AND_TIME, re.ASCII)
    return _pattern


def _parse_epoch(text: str) -> int | None:
    whole, point, fraction = text.replace(",", ".").partition(".")
    if not text.isascii() or not whole.isdigit() or len(whole) > 19:
        return None
    if point and not fraction.isdigit():
        return None
    digits_below_seconds = max(0, len(whole) - 9) // 3 * 3
    return int((whole + fraction + "000")[: len(whole) - digits_below_seconds + 3])


def _parse_iso_date(date: str) -> int | None:
    year, month, day = date.split("-")
    return _days_since_1970(int(year), int(month), int(day))


def _parse_access_date(date: str) -> int | None:
    day, month, year = date.lower().split("/")
    if month not in _MONTHS:
        return None
    return _days_since_1970(int(year), _MONTHS.index(month) + 1, int(day))


def _days_since_1970(year: int, month: int, day: int) -> int | None:
    if not 1 <= month <= 12:
        return None
    is_leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    start = _DAYS_BEFORE_MONTH[month - 1] + (is_leap and month > 2)
    end = _DAYS_BEFORE_MONTH[month] + (is_leap and month >= 2)
    if not 1 <= day <= end - start:
        return None
    leap_days = (year + 3) // 4 - (year + 99) // 100 + (year + 399) // 400
    return 365 * year + leap_days + start + day - 1 - _DAYS_BEFORE_1970
