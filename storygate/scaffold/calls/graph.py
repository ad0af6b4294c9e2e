"""Which of the app's functions call which, and so which of them lead to a model."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

from storygate.errors import StorygateError
from storygate.scaffold.calls.imports import Imports
from storygate.scaffold.calls.kinds import has_effect, is_model_call
from storygate.scaffold.calls.outline import ON_IMPORT, TYPE, Call, Function, Module
from storygate.scaffold.shape import Use

_CONSTRUCTORS = ("__init__", "constructor")
_BUILT_IN_METHODS = {name for kind in (str, list, dict, set) for name in dir(kind)}
_DEEPEST = 4  # calls or classes through which a parameter is followed


@dataclass(frozen=True)
class Site:
    function: Function
    call: Call

    @property
    def place(self) -> str:
        return f"{self.function.path}:{self.call.line}"

    @property
    def described(self) -> str:
        return f"{self.place} in {self.function.name}" if self.function.is_named else self.place


class CallGraph:
    """Calls are matched by imports and names. That can be wrong, which is why a choice is then run."""

    def __init__(self, modules: list[Module]) -> None:
        self.modules = {module.path: module for module in modules}
        self._imports = Imports(modules)
        self._named: dict[str, list[Function]] = defaultdict(list)
        self._types = {name: uses for module in modules for name, uses in module.types.items() if uses}
        self._classes_without_fields = {TYPE + name for one in modules for name in one.types if name not in self._types}
        for function in (function for module in modules for function in module.functions):
            self._named[function.owner if function.last in _CONSTRUCTORS else function.last].append(function)
            if function.exported_as and function.exported_as != function.name and not function.owner:
                self._named[function.exported_as].append(function)

        self.model_calls: list[Site] = []
        self._callees: dict[Function, list[tuple[Call, Function]]] = defaultdict(list)
        self._callers: dict[Function, list[Site]] = defaultdict(list)
        for module in modules:
            self._link(module)
        self._add_inherited_methods()
        self._read: dict[tuple[Function, int], list[Use]] = {}
        self.distance = self._distances()  # in calls, for each function that leads to a model

    def find(self, reference: str) -> Function:
        path, _, name = reference.rpartition(":")
        if path not in self.modules:
            raise StorygateError(f"{path} could not be parsed. init reads valid files of up to 200 kB.")
        for function in self._named.get(name.rpartition(".")[2], []):
            if (function.path, function.name) == (path, name) or reference in self.references(function):
                return function
        raise StorygateError(
            f"{reference} was not found. Check the name, and that git tracks the file that defines it."
        )

    def reach(self, function: Function) -> list[Function]:
        """The function, and all that it may call."""
        reached = [function]
        seen = {function}
        for caller in reached:
            new = {callee: None for _, callee in self._callees[caller] if callee not in seen}
            reached += new
            seen.update(new)
        return reached

    def effect_of(self, function: Function) -> Site | None:
        """A call that acts on the world, when the function runs or when its files are imported."""
        reached = self.reach(function)
        for constructor in self._constructors(function):
            reached += self.reach(constructor)
        for path in dict.fromkeys(one.path for one in reached):
            reached += self.reach(next(one for one in self.modules[path].functions if one.name == ON_IMPORT))
        asking = {site.place for site in self.model_calls}
        sites = (Site(one, call) for one in dict.fromkeys(reached) for call in one.calls)
        effects = (site for site in sites if has_effect(site.call, self.modules[site.function.path]))
        return next((site for site in effects if site.place not in asking), None)

    def prompts_passed_to(self, function: Function) -> Iterator[Site]:
        """The calls that hand it wording of their own, directly or through functions that pass it on."""
        receivers, seen = [function], {function}
        for receiver in receivers:
            for site in self._callers[receiver]:
                if site.call.passes_prompt and site.function is not function:
                    yield site
                elif site.call.arguments and site.function not in seen:
                    receivers.append(site.function)
                    seen.add(site.function)

    def callers(self, function: Function) -> list[Site]:
        return [site for site in self._callers[function] if site.function is not function]

    def prompt_sites(self) -> list[Site]:
        """Every model call, and every call that passes a prompt on to one."""
        passing = [site for function in self.distance for site in self.callers(function) if site.call.passes_prompt]
        sites = {(site.function.path, site.call.line): site for site in [*self.model_calls, *passing]}
        return [sites[place] for place in sorted(sites)]

    def references(self, function: Function) -> list[str]:
        """The ways to name it in a config. The app's own object comes before a new one of its class."""
        if not function.owner:
            return [f"{function.path}:{function.exported_as}"] if function.exported_as else []
        found = [
            f"{module.path}:{name}.{function.last}"
            for module in self.modules.values()
            for name, kind in module.instances.items()
            if kind == function.owner and self.modules[function.path] in self._imports.near(module)
        ]
        # A case can fill a Python constructor's parameters.
        if function.exported_as and (function.is_python or not any(one.given for one in self._constructors(function))):
            found.append(f"{function.path}:{function.exported_as}.{function.last}")
        return found

    def uses_of(self, function: Function, *, on_new_object: bool = False) -> list[Use]:
        """What it reads of the parameters that a case fills, in its own code and in the functions that it calls."""
        uses: list[Use] = []
        for one in [*self._constructors(function), function] if on_new_object else [function]:
            # The gate makes an object of one of the app's own classes itself, unless that is a record.
            made = {use[0] for use in one.uses if len(use) == 2 and use[1] in self._classes_without_fields}
            uses += [use for use in self._read_by(one, _DEEPEST) if use[0] in one.given and use[0] not in made]
        for _ in range(_DEEPEST):
            uses = self._with_types_filled(uses)
        return uses

    def _read_by(self, function: Function, depth: int) -> list[Use]:
        if (function, depth) in self._read:
            return self._read[function, depth]
        uses = list(function.uses)
        for call, callee in self._callees[function] if depth else []:
            inner = self._read_by(callee, depth - 1) if call.arguments else []
            for position, name in enumerate(callee.parameters):
                if handed := call.arguments.get(name) or call.arguments.get(position):
                    uses += [(*handed, *use[1:]) for use in inner if use[0] == name]
        return self._read.setdefault((function, depth), list(dict.fromkeys(uses)))

    def _with_types_filled(self, uses: list[Use]) -> list[Use]:
        """A declared class says what a value holds, better than the code that reads it does."""
        typed = {
            use[:-1]: self._types[use[-1].removeprefix(TYPE)]
            for use in reversed(uses)
            if use[-1].startswith(TYPE) and use[-1].removeprefix(TYPE) in self._types
        }
        filled: list[Use] = []
        for use in uses:
            start = next((use[:length] for length in range(1, len(use) + 1) if use[:length] in typed), None)
            filled += [(*start, *part) for part in typed[start]] if start else [use]
        return list(dict.fromkeys(filled))

    def _constructors(self, function: Function) -> list[Function]:
        return [one for one in self._named[function.owner] if one.path == function.path and one.last in _CONSTRUCTORS]

    def _link(self, module: Module) -> None:
        packages = {package for one in self._imports.near(module) for package in one.packages}
        for function in module.functions:
            for call in function.calls:
                if is_model_call(call, function, module, packages=packages):
                    self.model_calls.append(Site(function, call))
                    if call.name.count(".") > 1:  # `client.messages.create` is not the app's own `create`
                        continue
                for callee in self._resolve(call, function, module):
                    self._connect(function, call, callee)

    def _add_inherited_methods(self) -> None:
        """A base class often makes the call, and each subclass holds a prompt. So a subclass gets a method to run."""
        methods: dict[tuple[Module, str], dict[str, Function]] = defaultdict(dict)  # by class, then by name
        homes: dict[str, list[Module]] = defaultdict(list)  # by the name of a class
        for module in self.modules.values():
            for function in filter(lambda function: function.owner, module.functions):
                methods[module, function.owner][function.last] = function
            for name in {*module.bases, *(function.owner for function in module.functions)}:
                homes[name].append(module)
        lineage = [
            (module, name, methods[home, base])
            for module in self.modules.values()
            for name, bases in module.bases.items()
            for base in bases
            if base != name
            for home in homes[base]
            if home in self._imports.near(module) or len(homes[base]) == 1
        ]
        for module, name, inherited in lineage * _DEEPEST:  # each round passes methods one generation down
            own = methods[module, name]
            for last in [last for last in inherited if last not in own]:
                own[last] = self._inherit(inherited[last], module, name)

    def _inherit(self, method: Function, module: Module, name: str) -> Function:
        heir = replace(method, path=module.path, name=f"{name}.{method.last}", exported_as=name, calls=[])
        call = Call(name=method.name, line=1, arguments={one: (one,) for one in method.parameters})
        self._named[name if method.last in _CONSTRUCTORS else method.last].append(heir)
        self._connect(heir, call, method)
        return heir

    def _connect(self, caller: Function, call: Call, callee: Function) -> None:
        self._callees[caller].append((call, callee))
        self._callers[callee].append(Site(caller, call))

    def _resolve(self, call: Call, caller: Function, module: Module) -> list[Function]:
        imported = module.imports.get(call.root)
        targets = self._imports.target(imported, module) if imported else []
        if imported and not targets:
            return []  # a third party's
        if "." in call.name:
            return self._methods(call, caller, module) or list(self._defined(call.last, targets))
        if imported:
            return list(self._defined(imported.name or "default", targets))
        starred = (self._imports.target(one, module) for one in module.imports.values() if one.name == "*")
        return list(self._defined(call.name, [module, *(one for found in starred for one in found)], or_near=False))

    def _defined(self, name: str, modules: list[Module], *, or_near: bool = True) -> Iterator[Function]:
        """A function or a constructor in these files, or else in one whose names they may pass on."""
        plain = [one for one in self._named.get(name, []) if not one.owner or one.last in _CONSTRUCTORS]
        found = [one for one in plain if self.modules[one.path] in modules]
        if not found and or_near and name != "default":
            found = [one for one in plain if any(self.modules[one.path] in self._imports.near(m) for m in modules)]
        yield from found

    def _methods(self, call: Call, caller: Function, module: Module) -> list[Function]:
        methods = [one for one in self._named.get(call.last, []) if one.owner and one.is_python == caller.is_python]
        if call.name in (f"self.{call.last}", f"this.{call.last}", f"cls.{call.last}"):
            if own := [one for one in methods if (one.path, one.owner) == (caller.path, caller.owner)]:
                return own
        elif call.last in _BUILT_IN_METHODS:
            return []
        near_modules = self._imports.near(module)
        near = [one for one in methods if self.modules[one.path] in near_modules]
        is_distinctive = "_" in call.last.strip("_") or not call.last.islower()
        return methods if is_distinctive and not near else near

    def _distances(self) -> dict[Function, int]:
        distance = dict.fromkeys((site.function for site in self.model_calls), 0)
        waiting = deque(distance)
        while waiting:
            callee = waiting.popleft()
            for site in self._callers[callee]:
                if site.function not in distance:
                    distance[site.function] = distance[callee] + 1
                    waiting.append(site.function)
        return distance
