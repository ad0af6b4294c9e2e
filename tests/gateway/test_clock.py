from datetime import UTC, datetime, timedelta, timezone
from types import SimpleNamespace

import pytest

from storygate.gateway import clock

MORNING = datetime(2031, 3, 9, 3, 7, 41, 123456, UTC)
WEEKS_LATER = datetime(2031, 11, 22, 21, 48, 2, 654321, UTC)
FORMATS = {
    "iso": datetime.isoformat,
    "ctime": lambda now: now.ctime(),
    "timestamp": lambda now: str(now.timestamp()),
    "milliseconds": lambda now: str(int(now.timestamp() * 1000)),
    "words": lambda now: f"{now:%A, %B} {now.day}, {now:%Y at %I:%M %p}",
    "javascript": lambda now: f"{now:%a %b %d %Y %H:%M:%S GMT%z}",
    "ordinal": lambda now: f"{now:%B} {now.day}{'th' if now.day == 9 else 'nd'}, {now.year}",
    "node": lambda now: f"{now.month}/{now.day}/{now.year}, {now.hour % 12}:{now:%M:%S}\u202f{now:%p}",
    "time alone": lambda now: f"{now:%H:%M}",
}


@pytest.fixture
def hidden(monkeypatch):
    def at(now, text, *, run_for=0, sample_for=0):
        """The text as a run sees it that began `run_for` minutes ago, in a sample that began `sample_for` ago."""
        monkeypatch.setattr(clock, "time", SimpleNamespace(time=now.timestamp))
        monkeypatch.setattr(clock, "_STARTED", now.timestamp() - 60 * run_for)
        return clock.without_clock(f"It is {text}.", since=now.timestamp() - 60 * sample_for)

    return at


@pytest.mark.parametrize("name", FORMATS)
def test_the_present_reads_alike_on_any_day(hidden, name):
    assert hidden(MORNING, FORMATS[name](MORNING)) == hidden(WEEKS_LATER, FORMATS[name](WEEKS_LATER))


@pytest.mark.parametrize("hours", [-8, 5.5, 13])
@pytest.mark.parametrize("name", ["iso", "node"])
def test_so_does_another_time_zones_even_where_it_is_another_day(hidden, name, hours):
    zone = timezone(timedelta(hours=hours))
    assert len({hidden(now, FORMATS[name](now.astimezone(zone))) for now in (MORNING, WEEKS_LATER)}) == 1


@pytest.mark.parametrize(
    "text", ["2031-03-08", "March 10, 2031", "2031-03-08 12:00", "2030-03-09", "12031-03-09", "09:15", "1700000000"]
)
def test_any_other_date_or_time_stays(hidden, text):
    assert hidden(MORNING, text) == f"It is {text}."


def test_an_edit_to_the_format_or_the_day_still_counts(hidden):
    yesterday = MORNING - timedelta(days=1)
    texts = [f"{MORNING:%Y-%m-%d}", f"{MORNING:%d %B %Y}", str(MORNING), f"{MORNING:%Y-%m-%d %H:%M}", str(yesterday)]
    assert len({hidden(MORNING, text) for text in texts}) == len(texts)


def test_every_date_in_a_text_is_hidden(hidden):
    assert "2031" not in hidden(MORNING, "2031-03-09 2031-03-09,9 March 2031" + " and so on, until 03/09/2031" * 3)


@pytest.mark.parametrize(("name", "sample_for"), [("iso", 0), ("time alone", 6)])
def test_a_time_that_was_read_earlier_in_a_long_run_stays_hidden(hidden, name, sample_for):
    text = FORMATS[name](MORNING)
    assert hidden(MORNING + timedelta(minutes=5), text, run_for=20, sample_for=sample_for) == hidden(MORNING, text)
