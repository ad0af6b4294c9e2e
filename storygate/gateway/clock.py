"""Hides the present date and time in a text, so that requests which differ only in those count as one.

Only the present is hidden, and its format stays visible. So an edit to a fixed date, or to the format, still counts.
"""

import functools
import re
import time
from datetime import UTC, date, datetime, timedelta

_STARTED = time.time()  # app code may read the clock as early as its import
_DATE_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y年%m月%d日", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%B %d, %Y", "%b %d, %Y", "%b %d %Y", "%B %d %Y", "%d %B %Y", "%d %b %Y", "%B %d{th}, %Y", "%d{th} %B %Y"),
    *("%a %b %d %Y", "%a %b %e"),  # JavaScript's, and C's, whose year comes after the time
)
_WEEKDAY = re.compile(r"(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(day)?(?=,? <today )")
_BEFORE_A_TIME = r"[ ,T]{1,2}(?:at )?"
# These two begin with a digit and look behind afterwards, which makes a search several times faster.
_TIME = r"([0-9](?<![0-9:].)[0-9]?):([0-9]{2})(:[0-9]{2}(?:\.[0-9]+)?)?(\s?[AaPp][Mm]\b)?(?![0-9])"
_TIMESTAMP = re.compile(r"([0-9](?<![0-9.].)[0-9]{9})(?:[0-9]{3}|\.[0-9]+)?(?![0-9])")
_AFTER_A_DATE = re.compile(rf"<today \d+>{_BEFORE_A_TIME}$")
_ITS_TIME = re.compile(_BEFORE_A_TIME + _TIME)
_ZONE_OFFSETS = frozenset(timedelta(minutes=minutes) for minutes in range(-12 * 60, 14 * 60 + 1, 30))


def without_clock(text: str, *, since: float | None = None) -> str:
    """`since` is when the text's sample began. A conversation repeats its first message long after it was written."""
    now = time.time()
    recent = _minutes(_STARTED, min(now, _STARTED + 60)) | _minutes((since or now) - 60, now)
    text = _without_dates(text, recent)
    past_a_half_hour = {minute % 30 for minute in recent}  # alike in every time zone

    def hide_time(found: re.Match[str]) -> str:
        if not found[3] and int(found[2]) % 30 not in past_a_half_hour:
            return found[0]
        hours_in_use = 12 if found[4] else 24
        hour, minute = int(found[1]) % hours_in_use, int(found[2])
        # A time with seconds is rarely a fixed one, so any minute of this run will do.
        minutes = recent | _minutes(_STARTED, now) if found[3] else recent
        is_now = (hour, minute) in _times_of_day(minutes, hours_in_use)
        # After today's date it may be another time zone's time, and then only its minutes can be known.
        if not is_now and _AFTER_A_DATE.search(text, max(0, found.start() - 20), found.start()):
            is_now = minute % 30 in past_a_half_hour
        return f"<now {bool(found[3])} {hours_in_use}>" if is_now else found[0]

    # Each search has a far quicker one before it, since a request may hold megabytes of images.
    if re.search(r":[0-9]{2}", text):
        text = re.sub(_TIME, hide_time, text)
    if not any(str(int(moment))[:5] in text for moment in (_STARTED - 1, now)):
        return text
    return _TIMESTAMP.sub(lambda found: "<timestamp>" if _STARTED - 1 <= int(found[1]) <= now else found[0], text)


def _minutes(start: float, end: float) -> frozenset[int]:
    """Counted from 1970."""
    return frozenset(range(int(start // 60), int(end // 60) + 1))


@functools.lru_cache
def _moments(minutes: frozenset[int]) -> list[datetime]:
    return [datetime.fromtimestamp(60 * minute, zone) for minute in minutes for zone in (None, UTC)]


@functools.lru_cache
def _times_of_day(minutes: frozenset[int], hours_in_use: int) -> set[tuple[int, int]]:
    return {(moment.hour % hours_in_use, moment.minute) for moment in _moments(minutes)}


def _without_dates(text: str, minutes: frozenset[int]) -> str:
    today = frozenset(moment.date() for moment in _moments(minutes))
    spellings = _spellings_around(today)
    if not any(str(year) in text for year in {day.year for day, _ in spellings.values()}):
        return text
    # A pattern of all the spellings would take many times as long to search.
    present = sorted((spelling for spelling in spellings if spelling in text), key=len, reverse=True)
    if not present:
        return text

    def hide_date(found: re.Match[str]) -> str:
        day, number = spellings[found[0]]
        is_today = day in today or _is_now_elsewhere(day, _ITS_TIME.match(text, found.end()), minutes)
        return f"<today {number}>" if is_today else found[0]

    hidden = re.sub(rf"(?<!\d)(?:{'|'.join(map(re.escape, present))})(?!\d)", hide_date, text)
    return _WEEKDAY.sub(r"<week\1>", hidden)


def _is_now_elsewhere(day: date, shown: re.Match[str] | None, minutes: frozenset[int]) -> bool:
    """In some time zone it is yesterday or tomorrow. Only a time beside the date tells that from a day's delay."""
    if not shown:
        return False
    hour = int(shown[1]) % 12 + 12 * ("p" in shown[4].lower()) if shown[4] else int(shown[1])
    moment = datetime(day.year, day.month, day.day, tzinfo=UTC) + timedelta(hours=hour, minutes=int(shown[2]))
    return any(moment - datetime.fromtimestamp(60 * minute, UTC) in _ZONE_OFFSETS for minute in minutes)


@functools.cache
def _spellings_around(today: frozenset[date]) -> dict[str, tuple[date, int]]:
    """Those days and their neighbours in every format: each spelling's day, and the number of its format."""
    spellings: dict[str, tuple[date, int]] = {}
    for day in [day + timedelta(days=step) for step in (0, -1, 1) for day in sorted(today)]:
        suffix = "th" if 11 <= day.day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
        for number, shape in enumerate(_DATE_FORMATS):
            # With or without leading zeros it is one format, since on most days they can't be told apart.
            for written in (shape, shape.replace("%d", str(day.day)).replace("%m", str(day.month))):
                spellings.setdefault(day.strftime(written.format(th=suffix)), (day, number))
    return spellings
