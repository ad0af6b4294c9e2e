"""The pull request's comment, which always fits its budget."""

from collections.abc import Iterator
from itertools import chain

from storygate.report.details import details, facts
from storygate.report.links import NO_LINKS, Links
from storygate.report.markdown import ZERO_WIDTH_SPACE, blocks
from storygate.report.summary import Room, summary, title
from storygate.result import Result

__all__ = ["Links", "render_comment", "restate_comment"]

BUDGET = 60_000
# These let a waiver keep the parts that it can't write again. Foreign text can't forge them: see _sealed.
_DETAIL = "<!-- detail -->"
_FACTS = "<!-- facts -->"
_SHORTENED = "*Shortened to fit GitHub's size limit: some evidence is left out. `report.html` has all of it.*"
_SUMMARY_ROOMS = (Room(60, 4000), Room(20, 600), Room(5, 200))
_DETAIL_ROOMS = (Room(20, 1000, BUDGET), Room(20, 600, 4000), Room(8, 300, 1200))


def render_comment(result: Result, links: Links = NO_LINKS, budget: int = BUDGET) -> str:
    """At most `budget` bytes of UTF-8. The evidence gives way first, and the comment says when it has."""
    versions = ([_sealed(part) for part in details(result, room)] for room in _DETAIL_ROOMS)
    return _fitted(result, links, versions, _sealed(facts(result, links)), budget, shortened=False)


def restate_comment(previous: str, result: Result, links: Links, budget: int = BUDGET) -> str:
    """Write the summary again, and keep the rest of an earlier comment."""
    above, _, footer = previous.replace("\r\n", "\n").partition(_FACTS)
    shortened = above.rstrip().endswith(_SHORTENED)
    parts = [part.strip() for part in above.rstrip().removesuffix(_SHORTENED).split(_DETAIL)[1:]]
    return _fitted(result, links, iter([parts]), footer.strip() or _sealed(facts(result, links)), budget, shortened)


def _sealed(markdown: str) -> str:
    """Hidden markers are searched for in the raw text, where a fence is no protection."""
    return markdown.replace("<!--", f"<{ZERO_WIDTH_SPACE}!--")


def _joined(top: str, parts: list[str], footer: str, shortened: bool) -> str:
    marked = chain.from_iterable((_DETAIL, part) for part in parts)
    return blocks(top, *marked, _SHORTENED if shortened else "", _FACTS, footer) + "\n"


def _drafts(result: Result, links: Links, versions: Iterator[list[str]], footer: str, shortened: bool) -> Iterator[str]:
    """Ever shorter comments. Each is whole Markdown, since a cut fence would let its text out."""
    tops = (_sealed(summary(result, links, room)) for room in _SUMMARY_ROOMS)
    top = next(tops)
    parts: list[str] = []
    for parts in versions:
        yield _joined(top, parts, footer, shortened)
        shortened = True
    for kept in reversed(range(len(parts))):
        yield _joined(top, parts[:kept], footer, True)
    for top in tops:
        yield _joined(top, [], footer, True)
    yield _joined(top, [], "", True)
    yield _joined(_sealed(title(result)), [], "", True)
    yield result.verdict.title()


def _fitted(
    result: Result, links: Links, versions: Iterator[list[str]], footer: str, budget: int, shortened: bool
) -> str:
    drafts = _drafts(result, links, versions, footer, shortened)
    return next((draft for draft in drafts if len(draft.encode()) <= budget), "")
