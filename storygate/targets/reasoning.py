"""Takes a writer's reasoning out of its text. Reasoning is kept in the trace, and is never graded."""

import re

_TAGS = "think|thinking|thought|reasoning|seed:think"
_OPENS = (
    rf"<(?:{_TAGS})>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|START_THINKING\|>|<\|channel\|?>(?:analysis|thought)"
)
_CLOSES = (
    rf"</(?:{_TAGS})>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<\|END_THINKING\|>"
    r"|<\|channel\|>final<\|message\|>|<channel\|>"
)
_BLOCK = re.compile(rf"(?:{_OPENS})(.*?)(?:{_CLOSES}|\Z)\s*", re.DOTALL | re.IGNORECASE)
_BLOCK_AT_A_LINE = re.compile(rf"(?m)^[ \t]*(?:{_OPENS})", re.IGNORECASE)
_CLOSE = re.compile(_CLOSES, re.IGNORECASE)
_OPEN = re.compile(_OPENS, re.IGNORECASE)


def split_reasoning(text: str) -> tuple[str, str]:
    """The reasoning, and the rest. A marker in a code fence or in mid-sentence is the output's own."""
    if not any(mark in text for mark in "<[◁"):  # every marker starts with one, and this is far quicker
        return "", text
    thoughts, kept, position = [], [], 0
    # Some chat templates write the opening marker themselves, so the reply holds only the closing one.
    close = _CLOSE.search(text)
    if close and not _OPEN.search(text, 0, close.start()) and not _is_quoted(text[: close.start()]):
        thoughts.append(text[: close.start()])
        position = close.end()
    in_a_fence = False
    while start := _BLOCK_AT_A_LINE.search(text, position):
        before = text[position : start.start()]
        in_a_fence ^= before.count("```") % 2 == 1
        block = None if in_a_fence else _BLOCK.search(text, start.start())
        kept.append(before if block else before + start[0])
        if block:
            thoughts.append(block[1])
        position = (block or start).end()
    if not thoughts:
        return "", text
    return "\n\n".join(thought.strip() for thought in thoughts), "".join([*kept, text[position:]]).strip()


def _is_quoted(before: str) -> bool:
    """Whether the marker after this text stands inside code or JSON."""
    return before.count("```") % 2 == 1 or before.endswith("`") or before.lstrip().startswith(('{"', '["', "[{"))
