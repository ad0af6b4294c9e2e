"""Warnings about a suite that loads, but may not do what its writer thinks."""

import re
from collections.abc import Iterator

from storygate.changes.git import Snapshot
from storygate.errors import StorygateError
from storygate.plain_text import listed
from storygate.result import Notice
from storygate.suite.cases import Case, is_assertion, spelled
from storygate.suite.config import Config, Generate, split_function
from storygate.suite.prompt_files import is_data_file, read_messages
from storygate.suite.slots import detect_syntax, slots
from storygate.suite.templates import template_paths
from storygate.suite.text import beside, read_text
from storygate.suite.values import leaves

# Slots of other template languages: $name, %(name)s, <<name>>, [[name]], %name%.
_FOREIGN_SLOT = re.compile(r"\$(\w+)|%\((\w+)\)s|<<(\w+)>>|\[\[(\w+)\]\]|%(\w+)%")


def about_assertions(snapshot: Snapshot, folder: str, config: Config, cases: list[Case]) -> Iterator[Notice]:
    names = {name for case in cases for name, value in case.fields.items() if is_assertion(name) and value is not None}
    if not names:
        return
    settings = [str(value) for axis in config.axes.values() for _, value in leaves(axis.model_dump())]
    readers = [tag for text in settings for tag in re.findall(r"\{[{%][^{}]*[%}]\}", text)]
    for axis in config.axes.values():
        if function := split_function(axis.score or ""):
            code = read_text(snapshot, beside(folder, function[0])) or ""
            readers += re.findall(r"""["'.](\w+)""", code)  # a key or an attribute, not Python's `assert`
    read = {word.lower() for reader in readers for word in re.findall(r"\w+", reader)}
    if unread := sorted(name for name in names if name.lower() not in read):
        message = (
            f"The cases have assertions that no axis reads, so they check nothing: {_listed(unread)}. "
            'Write them as checks, such as `checks: [{contains: "{{ expected }}"}]`, or remove them.'
        )
        yield Notice(kind="unread_assertions", message=message)


def about_templates(snapshot: Snapshot, folder: str, settings: Generate, cases: list[Case]) -> Iterator[Notice]:
    for path in template_paths(folder, settings).values() if settings.is_template else ():
        try:
            yield from _about_template(path, read_text(snapshot, path) or "", settings, cases[0].slot_names)
        except StorygateError:
            continue  # rendering reports it, and a broken prompt must not cost base its ruler


def _about_template(path: str, text: str, settings: Generate, fields: frozenset[str]) -> Iterator[Notice]:
    entries = read_messages(path, text)
    if entries is None and text and is_data_file(path):
        message = (
            f"{path} is not a list of messages, so the whole file is sent as one text. "
            "If the app picks parts out of it, use `generate.app`."
        )
        yield Notice(kind="prompt_file", message=message)
    if settings.syntax:
        return
    texts = [leaf for _, leaf in leaves(entries or text) if isinstance(leaf, str)]
    if detect_syntax(path, texts, fields) == "jinja" and any("{{" in text or "{%" in text for text in texts):
        return
    unfilled = [
        slot[0]
        for text in texts
        for slot in slots(text)
        if slot["name"].isidentifier() and not spelled(fields, slot["name"])
    ]
    unfilled += [
        slot[0] for text in texts for slot in _FOREIGN_SLOT.finditer(text) if spelled(fields, slot[slot.lastindex or 0])
    ]
    if unfilled:
        message = (
            f"{path} has text that looks like a slot and is sent as written: {_listed(unfilled)}. "
            "A slot is {field}, for a field that the cases have. If the text is meant, set `generate.syntax`."
        )
        yield Notice(kind="unfilled_slot", message=message)


def _listed(names: list[str]) -> str:
    return listed([f"`{name}`" for name in dict.fromkeys(names)], 8)
