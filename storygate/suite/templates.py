"""Sandboxed Jinja over a case's fields, read straight from a commit."""

import contextlib
import functools
import posixpath
import random
import signal
import traceback
from collections.abc import Iterator
from typing import Any

from jinja2 import FunctionLoader, StrictUndefined, TemplateNotFound, TemplateSyntaxError, UndefinedError
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from pydantic import JsonValue

from storygate.changes.git import Snapshot
from storygate.errors import StorygateError
from storygate.suite.cases import Case, spelled
from storygate.suite.config import Generate
from storygate.suite.text import beside, read_text

_RENDER_SECONDS = 3


class _AnyLetterCase(Context):
    def resolve_or_missing(self, key: str) -> Any:
        fields = {name: value for name, value in self.parent.items() if not callable(value)}  # not Jinja's globals
        return super().resolve_or_missing(key if key in self.vars else spelled(fields, key) or key)


def _shown(value: object) -> object:
    if callable(value) and not isinstance(value, StrictUndefined):
        raise UndefinedError("a name stands for one of Jinja's functions, not for a field")
    return "" if value is None else value  # an empty cell is null, and should not read "None"


class Sandbox(ImmutableSandboxedEnvironment):
    context_class = _AnyLetterCase

    def __init__(self) -> None:
        super().__init__(undefined=StrictUndefined, finalize=_shown)


def explain(error: Exception, case: Case) -> str:
    advice = f" The case has: {', '.join(case.fields)}." if isinstance(error, UndefinedError) else ""
    return f"case `{case.id}`: {error}.{advice}"


@contextlib.contextmanager
def _time_limit() -> Iterator[None]:
    """Rendering holds the event loop, so only a signal can stop a template that loops."""

    def stop(*_: object) -> None:
        raise TimeoutError(f"rendering took over {_RENDER_SECONDS} seconds. Check the template's loops")

    usual = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, _RENDER_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, usual)


class Templates(Sandbox):
    def __init__(self, snapshot: Snapshot, folder: str, settings: Generate) -> None:
        super().__init__()
        self.files: set[str] = set()
        named = {"system": settings.system, "user": settings.prompt}
        self._paths = {role: beside(folder, path) for role, path in named.items() if path}
        self._roots = (posixpath.dirname(self._paths["user"]), folder)
        self._text = functools.cache(functools.partial(read_text, snapshot))
        self.loader = FunctionLoader(self._load)

    def _load(self, path: str) -> tuple[str, str, None] | None:
        self.files.add(path)
        return None if (text := self._text(path)) is None else (text, path, None)

    def join_path(self, template: str, parent: str) -> str:
        """An include is looked for beside its template, then beside the prompt, then beside the config."""
        paths = [beside(root, template) for root in (posixpath.dirname(parent), *self._roots)]
        inside = [path for path in paths if not path.startswith("../")] or paths
        return next((path for path in inside if self._text(path) is not None), inside[0])

    def prompt(self, case: Case, seed: int) -> JsonValue:
        """The case's prompt, in one of the shapes that a builder may return."""
        return {role: self._render(path, case, seed) for role, path in self._paths.items()}

    def _render(self, path: str, case: Case, seed: int) -> str:
        random.seed(seed)
        try:
            with _time_limit():
                return self.get_template(path).render(case.fields)
        except TemplateNotFound as error:
            raise StorygateError(f"{error.name} was not found. Check the path, and that git tracks it.") from None
        except TemplateSyntaxError as error:
            raise StorygateError(
                f"{error.filename}, line {error.lineno}: not a valid Jinja template: {error.message} "
                "Put literal braces between {% raw %} and {% endraw %}."
            ) from None
        except StorygateError:
            raise
        except Exception as error:
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in self.files]
            place = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else path
            raise StorygateError(f"{place}: {explain(error, case)}") from None
