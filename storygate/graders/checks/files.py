"""Finds the files in an output: fenced blocks, named in the info string or on the line above."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt

# Without HTML, a fence right under <details> or <file> is still a fence.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable("inline")
_LONGEST_LABEL = 500
_DEEPEST_WRAPPING = 3
_SEGMENT = r"(?:[\w.@$+-]|\[[\w.-]+\])+"
_WORD = re.compile(rf"/?(?:(?:{_SEGMENT}|\([\w-]+\))/)*{_SEGMENT}")
_FILE_NAME = re.compile(r".*\.[A-Za-z]\w*|(?:.*/)?(?:[A-Z]\w+file|LICENSE|README)")
_LEAD_IN = re.compile(
    r"\d+[.a-z]?|-+|file|filename|name|path|step|the|new|updated|revised|fixed|corrected|final|create|summary|b|h\d",
    re.IGNORECASE,
)
_TOOLS = frozenset({"Node.js", "Next.js", "Vue.js", "React.js", "Nuxt.js", "Express.js", "e.g", "i.e"})
_SHELLS = frozenset({"sh", "bash", "shell", "zsh", "console"})


@dataclass(frozen=True)
class Block:
    name: str
    text: str
    labelled: bool  # False when a sentence merely mentions the name


def pick_file(output: str, name: str | None) -> str | None:
    """The text to read, or None when the file is missing. A file given twice is read in both versions."""
    found = versions(output, name)
    return "\n".join(found) if found else None


def versions(output: str, name: str | None) -> list[str]:
    """Every different text that the output gives under this name. Nothing says which of them would ship."""
    if name is None:
        return [output]
    name, blocks = posixpath.normpath(name), list(_blocks(output))
    named = [block for block in blocks if block.name == name or block.name.endswith(f"/{name}")]
    named = [block for block in named if block.labelled] or named
    named = [block for block in named if block.name == name] or named
    # A name such as `notes` or `my notes.txt` doesn't look like a file, so it counts only when asked for.
    named = named or [block for block in _blocks(output, name) if block.name == name]
    return list(dict.fromkeys(block.text for block in named))


def all_files(output: str) -> dict[str, str]:
    """The last version of each file. The names are the model's, and may point anywhere."""
    return {block.name: block.text for block in sorted(_blocks(output), key=lambda block: block.labelled)}


def _blocks(output: str, expected: str | None = None, depth: int = 0) -> Iterator[Block]:
    above = ""
    for token in _MARKDOWN.parse(output.removeprefix("\ufeff")):
        if token.type == "inline":
            above = token.content.rpartition("\n")[2]
        elif token.type in ("fence", "code_block"):
            info = token.info.strip()
            if token.type == "fence" and (named := _name(info, above, expected)):
                yield Block(posixpath.normpath(named[0]), token.content, named[1])
            elif info in ("", "md", "markdown") and depth < _DEEPEST_WRAPPING:
                # The whole reply wrapped in one more fence, or a fence indented like code.
                yield from _blocks(f"{above}\n{token.content}", expected, depth + 1)
            above = ""


def _name(info: str, above: str, expected: str | None) -> tuple[str, bool] | None:
    info, above = info[:_LONGEST_LABEL], above[-_LONGEST_LABEL:]
    in_info = [word for word in _words(re.sub(r"(?<=\{)\.\w+", "", info)) if _is_file(word)]
    if in_info:
        return in_info[0], True
    if expected and re.search(rf"""(?:^|[\s:="']){re.escape(expected)}["']?$""", info):
        return expected, True
    if expected and above.strip("*_`: ").removeprefix("File: ") == expected:
        return expected, True
    words = _words(above)
    names = [word for word in words if _is_file(word)]
    if not names:
        return None
    if all(_LEAD_IN.fullmatch(word) for word in words[: words.index(names[0])]) and not _is_sentence(above, names[0]):
        return names[0], True
    name = next((name for name in names if f"`{name}`" in above or f"*{name}*" in above), names[0])
    # "To try access.js, run:" heads a shell line, not the file.
    return None if info in _SHELLS and not name.endswith("sh") else (name, False)


def _is_sentence(line: str, name: str) -> bool:
    return bool(re.match(r"[*_`]* +(?!file\b)[a-z]+ \w", line.partition(name)[2]))


def _words(line: str) -> list[str]:
    line = re.sub(r"\w+://\S+", "", line.replace("\\_", "_").replace("\\", "/"))
    line = re.sub(r"\[([^\[\]]+\.\w+)\]", r" \1 ", line)
    line = re.sub(r"(?<![\w/])(_{1,2})(\S+\.[A-Za-z\d]+):?\1(?!\w)", r"\2", line)
    return [word.rstrip(".") for word in _WORD.findall(line)]


def _is_file(word: str) -> bool:
    return word not in _TOOLS and bool(_FILE_NAME.fullmatch(word))
