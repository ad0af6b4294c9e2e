"""Turns a prompt file and a case into messages, read straight from a commit."""

import functools
import posixpath
import random
import traceback
from collections.abc import Callable
from typing import Any, cast

from jinja2 import FunctionLoader, Template, TemplateNotFound, TemplateSyntaxError
from jinja2.environment import TemplateExpression
from pydantic import JsonValue

from storygate.changes.git import Snapshot
from storygate.errors import StorygateError
from storygate.suite import slots
from storygate.suite.attachments import with_images
from storygate.suite.cases import Case
from storygate.suite.config import Generate, Syntax
from storygate.suite.expressions import sole_expression
from storygate.suite.printing import plain, template_fields
from storygate.suite.prompt_files import are_turns, checked_message, read_messages
from storygate.suite.sandbox import Sandbox, explain, rendering_time
from storygate.suite.text import beside, read_text
from storygate.suite.values import leaves, map_leaves

Message = dict[str, Any]


def template_paths(folder: str, settings: Generate) -> dict[str, str]:
    """The files that `system` and `prompt` name, by the role that plain text in them gets."""
    named = {"system": settings.system, "user": settings.prompt}
    return {role: beside(folder, path) for role, path in named.items() if path}


class Templates:
    def __init__(self, snapshot: Snapshot, folder: str, settings: Generate) -> None:
        self.files: set[str] = set()  # every file that rendering has asked for, from the repository's root
        self._paths = template_paths(folder, settings)
        self._text = text = functools.cache(functools.partial(read_text, snapshot))
        roots = (posixpath.dirname(self._paths["user"]), folder)
        # Which braces are slots depends on the names of the cases' fields, so each set of names has its renderer.
        self._renderer = functools.cache(
            functools.partial(_Renderer, text=text, roots=roots, syntax=settings.syntax, opened=self.files)
        )

    def prompt(self, case: Case, seed: int) -> JsonValue:
        """The case's prompt: `{system, user}` for plain text, and otherwise a list of messages."""
        renderer = self._renderer(case.slot_names)
        by_role = {role: self._render(renderer, path, case, seed) for role, path in self._paths.items()}
        if not case.images and all(isinstance(rendered, str) for rendered in by_role.values()):
            return cast(JsonValue, by_role)
        messages: list[Message] = []
        for role, rendered in by_role.items():
            if isinstance(rendered, list):
                messages += rendered
            elif rendered:
                messages.append({"role": role, "content": rendered})
        return [with_images(message, case) for message in messages]

    @property
    def may_draw_at_random(self) -> bool:
        """Whether a file read so far names one of Jinja's two sources of chance."""
        return any(word in (self._text(path) or "") for path in self.files for word in ("random", "lipsum"))

    def _render(self, renderer: "_Renderer", path: str, case: Case, seed: int) -> str | list[Message]:
        random.seed(seed)
        try:
            with rendering_time():
                return renderer.render(path, case)
        except TemplateNotFound as error:
            raise StorygateError(f"{error.name} was not found. Check the path, and that git tracks it.") from None
        except TemplateSyntaxError as error:
            place = f"{error.filename}, line {error.lineno}" if error.filename else path
            raise StorygateError(
                f"{place}: not a valid Jinja template: {str(error.message).rstrip('.')}. Put literal braces between "
                "{% raw %} and {% endraw %}, or set `generate.syntax: format` if the file has {field} slots."
            ) from None
        except StorygateError:
            raise
        except Exception as error:
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in self.files]
            place = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else path
            raise StorygateError(f"{place}: {explain(error, case)}") from None


class _Renderer(Sandbox):
    def __init__(
        self,
        fields: frozenset[str],
        *,
        text: Callable[[str], str | None],
        roots: tuple[str, ...],
        syntax: Syntax | None,
        opened: set[str],
    ) -> None:
        super().__init__()
        self._fields, self._text, self._roots, self._syntax, self._opened = fields, text, roots, syntax, opened
        self.filters |= slots.FILTERS
        self.loader = FunctionLoader(lambda path: (self._jinja_source(path), path, None))
        self._entries = functools.cache(self._compile_entries)
        self._jinja_source = functools.cache(self._rewrite)
        self._expression = functools.cache(functools.partial(self.compile_expression, undefined_to_none=False))

    def join_path(self, template: str, parent: str) -> str:
        """An include is looked for beside its template, then beside the prompt, then beside the config."""
        paths = [beside(root, template) for root in (posixpath.dirname(parent), *self._roots)]
        inside = [path for path in paths if not path.startswith("../")] or paths
        return next((path for path in inside if self._text(path) is not None), inside[0])

    def render(self, path: str, case: Case) -> str | list[Message]:
        fields = template_fields(case)
        if (entries := self._entries(path)) is None:
            text = self.get_template(path).render(fields)
            if text.startswith("[") and (expression := sole_expression(self._jinja_source(path))):
                value = plain(self._expression(expression)(fields))
                if are_turns(value):  # the file is just `{{ conversation }}`
                    return _turns(value, f"{path}, case `{case.id}`")
            return text
        messages: list[Message] = []
        for number, entry in enumerate(entries, 1):
            place = f"{path}, message {number}, case `{case.id}`"
            if isinstance(entry, dict):
                filled = map_leaves(entry, lambda leaf: leaf.render(fields) if isinstance(leaf, Template) else leaf)
                messages.append(checked_message(place, filled))
            else:
                messages += _turns(plain(entry(fields)), place)
        return messages

    def _source(self, path: str) -> str:
        self._opened.add(path)
        if (text := self._text(path)) is None:
            raise TemplateNotFound(path)
        return text

    def _rewrite(self, path: str) -> str:
        text = self._source(path)
        return slots.as_jinja(text, self._syntax or slots.detect_syntax(path, [text], self._fields), self._fields)

    def _compile_entries(self, path: str) -> list[Message | TemplateExpression] | None:
        """A file of messages, with a template for each text and an expression for each splice of turns."""
        if (entries := read_messages(path, self._source(path))) is None:
            return None
        texts = [leaf for _, leaf in leaves(entries) if isinstance(leaf, str)]
        syntax = self._syntax or slots.detect_syntax(path, texts, self._fields)

        def compiled(leaf: Any) -> Any:
            if not isinstance(leaf, str) or "{" not in leaf:
                return leaf
            source = slots.as_jinja(leaf, syntax, self._fields) + "\n"  # Jinja drops one line break at the end
            return self.template_class.from_code(self, self.compile(source, name=path), self.globals)

        def splice(text: str) -> TemplateExpression:
            if expression := sole_expression(slots.as_jinja(text, syntax, self._fields)):
                return self._expression(expression)
            raise StorygateError(
                f"{path}: the entry {text[:40]!r} is neither a message nor a field of the cases that holds earlier "
                'turns, such as "{{ history }}". Give it a `role` and a `content`.'
            )

        return [splice(entry) if isinstance(entry, str) else map_leaves(entry, compiled) for entry in entries]


def _turns(value: Any, place: str) -> list[Message]:
    """A case's earlier turns. They are data, so no template in them is filled."""
    if value and not isinstance(value, list):
        raise StorygateError(f"{place}: earlier turns are a list of {{role, content}}, not {str(value)[:40]!r}.")
    return [checked_message(f"{place}, turn {number}", turn) for number, turn in enumerate(value or [], 1)]
