"""Chooses the function to gate: of those that a case can drive, the one whose requests hold most of the app's words."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from storygate.errors import StorygateError
from storygate.plain_text import clip, listed
from storygate.scaffold.calls.graph import CallGraph
from storygate.scaffold.calls.outline import ON_IMPORT, PROMPT_NAME, Function
from storygate.scaffold.choice import Choice
from storygate.scaffold.project import Project
from storygate.scaffold.prompts import likely_templates
from storygate.scaffold.proof import Unfit, prove
from storygate.scaffold.shape import Shape, Use, placeholder_cases, shape_of

MOST_RUNS = 12
_MOST_LISTED = 20
_A_REAL_PROMPT = 80  # characters. Under that, it may be a helper's "You are a helpful assistant."
_NO_OUTPUT = "returns nothing that depends on the reply, so there would be no output to grade."
_BESIDE_THE_APP = re.compile(r"(^|/)(examples?|samples?|scripts?|evals?|benchmarks?|notebooks?|demos?|cookbook)/")


class AppChooser:
    def __init__(
        self, project: Project, graph: CallGraph, *, model: str, settings: dict[str, Any], on_run: Callable[[str], None]
    ) -> None:
        """`model` is for a function that takes a model's name, and `settings` are more keys of `generate`."""
        self._project, self._graph = project, graph
        self._model, self._settings, self._on_run = model, settings, on_run

    def best(self) -> Choice:
        proven: dict[Function, Choice] = {}
        problems: dict[Function, str] = {}  # of those that were run
        not_run: dict[Function, str] = {}
        for function in self._candidates():
            if len(proven) + len(problems) >= MOST_RUNS:
                not_run[function] = f"was not run, since {MOST_RUNS} likelier functions were."
            elif reason := self._why_not_run(function):
                not_run[function] = reason
            else:
                try:
                    proven[function] = self._try(function, self._graph.references(function)[0], is_named=False)
                except Unfit as problem:
                    problems[function] = str(problem)
        if not proven:
            raise StorygateError(self._none_fit(problems, not_run))

        def merit(function: Function) -> tuple[int, bool, int]:
            """Among equals, the one nearest the model call runs the least other code."""
            proof = proven[function].proof
            return proof.wording, proof.returns_reply, -self._graph.distance[function]

        choice = proven[max(proven, key=merit)]
        # Two prompts can go through one call site, as those of two subclasses do.
        sites = {site.function for site in self._graph.prompt_sites() if site.described in choice.ungated}
        others = [
            f"{other.reference}, which sends other wording"
            for function, other in proven.items()
            if other.proof.phrases - choice.proof.phrases and sites.isdisjoint(self._graph.reach(function))
        ]
        return replace(choice, ungated=choice.ungated + others)

    def named(self, reference: str) -> Choice:
        """The user's word is enough to run it, whatever it calls."""
        function = self._graph.find(reference)
        try:
            if not function.returns:
                raise Unfit(_NO_OUTPUT)
            return self._try(function, reference, is_named=True)
        except Unfit as problem:
            others = [self._name(function) for function in self._candidates() if not self._why_not_run(function)]
            others = [name for name in others if name != reference]
            advice = f"\nOther candidates for --app: {listed(others, _MOST_LISTED)}" if others else ""
            raise StorygateError(f"Nothing was written. {reference} {problem}{advice}") from None

    def _candidates(self) -> list[Function]:
        """Every function that leads to a model call, the likeliest first."""

        def unlikeliness(function: Function) -> tuple[bool, bool, int]:
            words_a_prompt = any(call.passes_prompt for call in function.calls) or PROMPT_NAME.search(function.text)
            return any(self._graph.prompts_passed_to(function)), not words_a_prompt, self._graph.distance[function]

        return sorted(self._graph.distance, key=unlikeliness)

    def _why_not_run(self, function: Function) -> str | None:
        graph = self._graph
        if not function.is_named:
            return "is in no named function. Move the prompt and the call into one that returns the reply."
        if function.is_component:
            return "draws a user interface."
        if not graph.references(function):
            if function.exported_as:
                return f"needs arguments to make its {function.owner}. Add a function that makes one and calls it."
            return "is not exported."
        if not self._call_of(function, graph.references(function)[0])[0]:
            return "takes no argument, so a case can't reach its prompt."
        if not function.returns:
            return _NO_OUTPUT
        if _BESIDE_THE_APP.search(function.path) and not all(
            _BESIDE_THE_APP.search(other.path) for other in graph.distance
        ):
            return "was not run, since it looks like an example or a script."
        if effect := graph.effect_of(function):
            actor = "an import" if effect.function.name == ON_IMPORT else "it"
            return f"was not run, since {actor} may call `{effect.call.name}` at {effect.place}."
        return None

    def _try(self, function: Function, reference: str, *, is_named: bool) -> Choice:
        self._on_run(reference)
        shape, arguments = self._call_of(function, reference)
        generate: dict[str, Any] = {"app": reference} | arguments | self._settings
        proof = prove(self._project, generate, placeholder_cases(shape)[0])
        callers = list(self._graph.prompts_passed_to(function))
        if not is_named and any(re.search("prompt", name, re.IGNORECASE) for name in function.given):
            callers = callers or [site for site in self._graph.callers(function) if site.function.is_named]
        # A helper's later requests may have wording of its own, which asks the model to try again.
        if callers and proof.first_wording < _A_REAL_PROMPT:
            places = listed([site.place for site in callers], 3)
            raise Unfit(f"passes on prompts that its callers write ({places}), so it wouldn't see an edit to them.")
        if not proof.wording and not is_named:
            raise Unfit("makes a request with no wording from this repository's files, so it guards no prompt.")
        reached = set(self._graph.reach(function))
        ungated = [site.described for site in self._graph.prompt_sites() if site.function not in reached]
        return Choice(reference=reference, generate=generate, shape=shape, proof=proof, ungated=ungated)

    def _call_of(self, function: Function, reference: str) -> tuple[dict[str, Shape], dict[str, Any]]:
        """The shape of a case, and the `args` that hand it over where they are needed."""
        uses = self._graph.uses_of(function, on_new_object=reference.endswith(f":{function.name}"))
        if function.takes_body or _takes_whole_case(function, uses):
            return shape_of([use[1:] for use in uses], model=self._model), {}
        return shape_of(uses, model=self._model), {} if function.is_python else {"args": function.given}

    def _name(self, function: Function) -> str:
        if not function.is_named:
            sites = [site.place for site in self._graph.prompt_sites() if site.function is function]
            return f"The call at {sites[0]}" if sites else f"A call in {function.path}"
        return next(iter(self._graph.references(function)), f"{function.path}:{function.name}")

    def _none_fit(self, problems: dict[Function, str], not_run: dict[Function, str]) -> str:
        lines = ["No function could be shown to send a case to a model, so nothing was written. The candidates:"]
        reasons = list((problems | not_run).items())
        for number, (function, reason) in enumerate(reasons[:_MOST_LISTED]):
            # Failures often share their cause, such as a missing package, so only the first is given in full.
            shown = reason.replace("\n", "\n    ") if number == 0 else clip(reason.partition("\n")[0], 300)
            lines.append(f"  {self._name(function)} {shown}")
        if len(reasons) > _MOST_LISTED:
            lines.append(f"  and {len(reasons) - _MOST_LISTED} more")
        if templates := likely_templates(self._project):
            lines.append(f"Prompt files: {listed(templates, _MOST_LISTED)}")
        advice = (
            "A gate needs a function that takes the app's input, builds the prompt and returns the reply. "
            "`--app FILE:FUNCTION` runs one that was left out, `--env NAME` passes the app a variable, "
            "and `--prompt FILE` gates a prompt file alone."
        )
        return "\n".join([*lines, advice])


def _takes_whole_case(function: Function, uses: list[Use]) -> bool:
    """Whether it is a JavaScript function of one object, whose properties can be the case's fields."""
    has_properties = any(use[1:] and not use[1].startswith("<") for use in uses)
    is_object = has_properties and not any(use[1:] and use[1].startswith("<") for use in uses)
    return not function.is_python and len(function.given) == 1 and is_object
