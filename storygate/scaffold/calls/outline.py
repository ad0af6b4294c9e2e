"""What a source file defines and calls, in the same terms for every language."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from storygate.scaffold.shape import Use

ON_IMPORT = "<on import>"  # the name of a file's top-level code
UNNAMED = "<unnamed>"  # and of its code that an import doesn't run: inline handlers, and a script's main block
TYPE = "<type>"  # followed by a class's name, it is the last step of a use
PROMPT_NAME = re.compile(r"prompt|instruction|template", re.IGNORECASE)


def is_prose(text: str) -> bool:
    """Three words, or as much in a script that has no spaces."""
    return len(text.split()) >= 3 or sum(not character.isascii() for character in text) >= 6


@dataclass(frozen=True, kw_only=True)
class Call:
    name: str  # dotted, without the calls and indexes on the way: `OpenAI.chat.completions.create`
    line: int
    # The caller's own parameters that it hands on, by position or keyword.
    arguments: dict[int | str, Use] = field(default_factory=dict)
    passes_prompt: bool = False  # an argument holds the caller's own wording

    @property
    def root(self) -> str:
        return self.name.partition(".")[0]

    @property
    def last(self) -> str:
        return self.name.rpartition(".")[2]


@dataclass(eq=False, kw_only=True)
class Function:
    path: str  # from the config's folder
    name: str  # `answer`, or `Bot.answer`
    text: str = ""
    parameters: list[str] = field(default_factory=list)
    given: list[str] = field(default_factory=list)  # the parameters that a case has to fill
    uses: list[Use] = field(default_factory=list)  # each starts at a parameter
    calls: list[Call] = field(default_factory=list)
    returns: bool = False  # something that can vary, so not only a status such as "ok"
    is_component: bool = False  # it draws a user interface
    takes_body: bool = False  # it handles a web request, whose body is the case and its one given parameter
    exported_as: str | None = None  # of a method, the name of its class or object

    @cached_property
    def owner(self) -> str:
        return self.name.rpartition(".")[0]

    @property
    def last(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def is_named(self) -> bool:
        return self.name not in (ON_IMPORT, UNNAMED)

    @cached_property
    def is_python(self) -> bool:
        return self.path.endswith(".py")


@dataclass(frozen=True)
class Import:
    module: str  # with slashes. A relative one starts with "/", and runs from the config's folder
    name: str | None  # None for the whole module


@dataclass(eq=False, kw_only=True)
class Module:
    path: str
    text: str
    functions: list[Function] = field(default_factory=list)
    imports: dict[str, Import] = field(default_factory=dict)  # by local name
    instances: dict[str, str] = field(default_factory=dict)  # the class of each object that it exports
    bases: dict[str, list[str]] = field(default_factory=dict)  # of each class that it exports
    types: dict[str, list[Use]] = field(default_factory=dict)  # what a value of each class has to hold

    @cached_property
    def packages(self) -> set[str]:
        return {imported.module for imported in self.imports.values()}
