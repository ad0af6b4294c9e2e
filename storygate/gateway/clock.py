"""Hides the present date and time in a text, so that requests which differ only in those count as one.

Only the present is hidden, and its format stays visible. So an edit to a fixed date, or to the format, still counts.
"""

import functools
import re
import time
from datetime import UTC, date, datetime

_STARTED = time.time()  # app code may read the clock as early as its import
_DATE_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y年%m月%d日", "%Y年%-m月%-d日"),
    *("%m/%d/%Y", "%-m/%-d/%Y", "%d/%m/%Y", "%-d/%-m/%Y", "%d.%m.%Y", "%-d.%-m.%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%B %d, %Y", "%B %-d, %Y", "%b %d, %Y", "%b %-d, %Y", "%b %d %Y", "%B %d %Y"),
    *("%d %B %Y", "%-d %B %Y", "%d %b %Y", "%-d %b %Y"),
)
_WEEKDAY_FORMATS = ("%A, ", "%A ", "%a, ", "%a ", "")
_TIME = re.compile(r"(?<![\d:])(\d\d?):(\d\d)(:\d\d(?:\.\d+)?)?(\s?[AP]M\b)?(?![\d])", re.IGNORECASE)
_TIMESTAMP = re.compile(r"(?<![\d.])(\d{10})(?:\d{3}|\.\d+)?(?!\d)")
_AFTER_A_DATE = re.compile(r"<today \d+>[ ,T]{1,2}(?:at )?$")


def without_clock(text: str) -> str:
    now = time.time()
    minutes = {int(seconds // 60) for seconds in (_STARTED, _STARTED + 60, now - 60, now) if seconds <= now}
    moments = [datetime.fromtimestamp(60 * minute, zone) for minute in minutes for zone in (None, UTC)]
    pattern, formats = _dates(frozenset(moment.date() for moment in moments))
    text = pattern.sub(lambda found: f"<today {formats[found[0]]}>", text)

    def hide_time(found: re.Match[str]) -> str:
        hour, minute = int(found[1]), int(found[2])
        # After today's date it may be another time zone's time, and then only its minutes can be known.
        dated = _AFTER_A_DATE.search(text, max(0, found.start() - 20), found.start())
        hours_in_use = 12 if found[4] else 24
        for moment in moments:
            same_hour = moment.hour % hours_in_use == hour % hours_in_use
            if (same_hour and moment.minute == minute) or (dated and moment.minute % 30 == minute % 30):
                return f"<now {bool(found[3])} {hours_in_use}>"
        return found[0]

    text = _TIME.sub(hide_time, text)
    return _TIMESTAMP.sub(lambda found: "<timestamp>" if _STARTED - 1 <= int(found[1]) <= now else found[0], text)


@functools.cache
def _dates(days: frozenset[date]) -> tuple[re.Pattern[str], dict[str, int]]:
    """A pattern for those days in every format, and each spelling's format."""
    shapes = [weekday + shape for shape in _DATE_FORMATS for weekday in _WEEKDAY_FORMATS]
    formats: dict[str, int] = {}
    for number, shape in enumerate(shapes):
        for day in days:
            formats.setdefault(day.strftime(shape), number)
    spellings = "|".join(map(re.escape, sorted(formats, key=len, reverse=True)))
    return re.compile(rf"(?<!\d)(?:{spellings})(?!\d)"), formats
