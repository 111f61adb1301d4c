"""Dates as exports and spreadsheets write them. One without a zone is in this machine's."""

import re
import unicodedata
from datetime import datetime, timedelta
from typing import NamedTuple

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ISO = re.compile(r"\d{4}-\d\d-\d\d|(?:19|20)\d{6}(?:T|$)")
_NUMBER = re.compile(r"\d{5,16}(?:\.\d+)?")
_CLOCK = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d)(\.\d+)?)?(?: ?(?:utc|gmt)? ?([+-]\d\d(?::?\d\d)?)| ?(z|utc|gmt))?")
_AFTERNOON = re.compile(r"p\.?m|下午|晚上|午後|오후")
_MORNING = re.compile(r"a\.?m|上午|凌晨|午前|오전")
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30)
_LONGEST = 64


class When(NamedTuple):
    """Unix milliseconds under each reading of a date such as 01/02/2024. None where it cannot be read so."""

    day_first: int | None
    month_first: int | None
    identity: str  # the same for the same date, in whichever zone this machine is
    is_exact: bool = False  # it has a zone and milliseconds


def parse_date(written: str) -> When | None:
    written = unicodedata.normalize("NFKC", written[:_LONGEST]).strip()
    try:
        if _ISO.match(written):
            try:
                return _certain(datetime.fromisoformat(written), has_fraction="." in written)
            except ValueError:
                pass  # such as an hour of one digit
        if _NUMBER.fullmatch(written):
            return _counted(float(written))
        return _spelt_out(written.lower())
    except (ValueError, OverflowError, OSError):
        return None


def _milliseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)


def _certain(moment: datetime, *, has_fraction: bool = False) -> When:
    time = _milliseconds(moment)
    return When(time, time, str(time) if moment.tzinfo else moment.isoformat(), has_fraction and bool(moment.tzinfo))


def _counted(number: float) -> When | None:
    """A spreadsheet's days, or Unix seconds, milliseconds or microseconds."""
    if number < 1e5:
        return _certain(_SPREADSHEET_DAY_ZERO + timedelta(seconds=round(number * 86_400)))
    if number < 1e8:
        return None
    time = round(number * (1000 if number < 1e11 else 1 if number < 1e14 else 0.001))
    return When(time, time, str(time), is_exact=number >= 1e11)


def _spelt_out(written: str) -> When | None:
    clock = "00:00"
    if found := _CLOCK.search(written):
        hour, minute, second, fraction, offset, universal = found.groups("")
        if (afternoon := bool(_AFTERNOON.search(written))) or _MORNING.search(written):
            hour = str(int(hour) % 12 + 12 * afternoon)
        clock = f"{hour:0>2}:{minute}:{second or '00'}{fraction}{offset or (universal and 'Z')}"
        written = written.replace(found[0], " ")

    def on(year: str, month: int | str, day: str) -> datetime:
        return datetime.fromisoformat(f"{'20' * (len(year) == 2)}{year}-{month:0>2}-{day:0>2}T{clock}")

    numbers = re.findall(r"\d+", written)
    if month := next((number for number, name in enumerate(_MONTHS, 1) if name in written), None):
        day, year = sorted(numbers, key=len)
        return _certain(on(year, month, day))
    first, middle, last = numbers
    if len(first) == 4:
        return _certain(on(first, middle, last))
    day_first = _milliseconds(on(last, middle, first)) if int(middle) <= 12 else None
    month_first = _milliseconds(on(last, first, middle)) if int(first) <= 12 else None
    if day_first is None and month_first is None:
        return None
    return When(day_first, month_first, f"{int(first)}/{int(middle)}/{last} {clock}")
