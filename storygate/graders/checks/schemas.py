"""`json_schema`."""

import json
import re
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from storygate.errors import StorygateError
from storygate.graders.checks.fault import Fault, excerpt, too_slow
from storygate.graders.checks.json_faults import json_fault
from storygate.suite.text import decode
from storygate.suite.yaml import parse_yaml
from storygate.targets.trace import Trace
from storygate.time_limit import time_limit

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
        self._too_slow = False
        try:
            if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
                raise SchemaError("it must be a mapping, and its `$schema` text")
            draft = validator_for(schema, Draft202012Validator)
            draft.check_schema(schema)
            self._resolve_references()
            self._validator = draft(schema, registry=Registry())  # the default registry fetches remote references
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
        try:
            if not self._too_slow:  # or each output that is waiting would hold the run up as long
                with time_limit(self._timeout):
                    return json_fault(self._validator, text)
        except TimeoutError:
            self._too_slow = True
        except re.error as error:  # older drafts don't have their patterns checked ahead
            raise StorygateError(f"The check `{self.name}` has an invalid pattern: {error}.") from None
        raise too_slow(self.name, self._timeout)
