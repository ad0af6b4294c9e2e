"""Writes history.json, and history.html, which loads nothing and has no script."""

from pathlib import Path

from storygate.history_result import History
from storygate.report import history as words
from storygate.report import wording
from storygate.report.files import as_json, write_file
from storygate.report.history_chart import chart_of
from storygate.report.page import templates

JSON_FILE, PAGE_FILE = "history.json", "history.html"


def write_history(history: History, out: Path) -> None:
    write_file(out / JSON_FILE, as_json(history))
    page = templates().get_template(PAGE_FILE)
    charts = [chart_of(history, axis) for axis in words.axes_of(history)]
    write_file(out / PAGE_FILE, page.generate(history=history, words=words, wording=wording, charts=charts))
