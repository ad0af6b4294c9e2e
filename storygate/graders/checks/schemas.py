"""`json_schema`."""

import asyncio
import json
import shlex
import sys
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from storygate.errors import StorygateError
from storygate.graders.checks import json_faults
from storygate.graders.checks.fault import Fault, excerpt
from storygate.processes import child_environment, run_shell
from storygate.suite.text import decode
from storygate.suite.yaml import parse_yaml
from storygate.targets.trace import Trace

DEFAULT_SECONDS = 10


def parse_schema(path: str, content: bytes | None) -> Any:
    if content is None:
        raise StorygateError(f"The JSON Schema {path} is missing. Commit it; its path is relative to the config.")
    if path.endswith((".yml", ".yaml")):
        return parse_yaml(path, decode(path, content)).value
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise StorygateError(f"The JSON Schema {path} can't be read: {error}") from None


class SchemaTest:
    def __init__(self, schema: Any, *, name: str, timeout: float | None) -> None:
        self.name = name
        self._schema, self._timeout = schema, timeout or DEFAULT_SECONDS
        self._script = Path(json_faults.__file__)
        self._too_slow = False
        try:
            if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
                raise SchemaError("it must be a mapping, and its `$schema` text")
            validator_for(schema, Draft202012Validator).check_schema(schema)
            self._resolve_references()
            # Python's own patterns can't be interrupted, and references can multiply the work.
            self._may_hang = any(word in json.dumps(schema) for word in ('"pattern', '"$ref"', 'Ref"'))
        except (SchemaError, RecursionError, TypeError) as error:
            problem = excerpt(getattr(error, "message", str(error)), 200)
            raise StorygateError(f"The check `{self.name}` has an invalid schema: {problem}.") from None

    def _resolve_references(self) -> None:
        root = Resource.from_contents(self._schema, DRAFT202012)
        waiting, seen = [(root, Registry[Any]().resolver_with_root(root))], set()
        while waiting:
            resource, resolver = waiting.pop()
            if not isinstance(resource.contents, dict) or id(resource.contents) in seen:
                continue
            seen.add(id(resource.contents))
            waiting += [(inner, resolver.in_subresource(inner)) for inner in resource.subresources()]
            for reference in filter(None, map(resource.contents.get, ("$ref", "$dynamicRef"))):
                try:
                    target = resolver.lookup(reference)
                except (Unresolvable, ValueError):
                    raise StorygateError(
                        f"The check `{self.name}` refers to {reference}, which is not in the schema. A URL or another "
                        "file is refused, because it can change between runs. Copy what it holds into `$defs`."
                    ) from None
                waiting.append((DRAFT202012.create_resource(target.contents), target.resolver))

    async def fault(self, text: str, trace: Trace) -> Fault | None:
        if self._may_hang:
            found = await self._in_child(text)
        else:
            found = await asyncio.to_thread(json_faults.json_fault, self._schema, text)
        return Fault(*found) if found else None

    async def _in_child(self, text: str) -> Any:
        if not self._too_slow:
            line = shlex.join([sys.executable, "-P", str(self._script)])
            request = json.dumps([self._schema, text])
            done = await run_shell(line, self._script.parent, child_environment(["PYTHONPATH"]), self._timeout, request)
            if done.code == 0:
                return json.loads(done.stdout)
            if done.code is not None:
                last_line = done.stderr.strip().rpartition("\n")[2]
                raise StorygateError(f"The check `{self.name}` could not be applied: {last_line}")
            self._too_slow = True
        raise StorygateError(
            f"The check `{self.name}` timed out after {self._timeout:g} s on one output. "
            "Remove nested repeats such as (a+)+ from its patterns, or raise the check's `timeout`."
        )
