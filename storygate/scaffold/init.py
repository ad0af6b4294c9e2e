"""`storygate init` from start to finish. Nothing is written until a choice has been proved."""

import contextlib
import os
import posixpath
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from storygate.errors import StorygateError
from storygate.gateway.names import LOCAL
from storygate.plain_text import clip, count, listed, one_line
from storygate.redaction import conceal, hide_environment, redact_message
from storygate.report.terminal import say
from storygate.scaffold.apps import AppChooser
from storygate.scaffold.choice import Choice
from storygate.scaffold.draft import Draft, draft_suite
from storygate.scaffold.files import cases_text, config_text
from storygate.scaffold.installs import Step, install_steps
from storygate.scaffold.models import choose_judge, has_key, key_name, likely_generator, same_family
from storygate.scaffold.project import Project
from storygate.scaffold.prompts import choose_prompt, likely_templates
from storygate.scaffold.workflows import SCHEDULE, WORKFLOW, action_for, schedule, workflow
from storygate.suite.config import DEFAULT_CONFIG, Generate, split_function
from storygate.suite.load import load_suite
from storygate.suite.placeholders import ADVICE
from storygate.suite.text import beside
from storygate.targets.transcript import whole_request

_LONGEST_REQUEST = 20_000
_MOST_SITES = 30
_MANY_FILES = 300


@dataclass(frozen=True, kw_only=True)
class Wishes:
    app: str | None = None
    prompt: str | None = None
    env: Sequence[str] = ()
    gen_model: str | None = None
    judge_model: str | None = None
    draft: bool = True


def set_up(project: Project, wishes: Wishes) -> None:
    if os.path.lexists(project.file(DEFAULT_CONFIG)):
        say(f"Kept {DEFAULT_CONFIG}, which is already there. Delete it to start again.")
        _write_workflows(project, secrets=[], installs=_installs_of_kept_config(project))
        return
    hide_environment()
    for name in wishes.env:
        conceal(os.environ.get(name, ""))

    choice = _choose(project, wishes)
    _show(choice)
    writers = list(dict.fromkeys(request.model.model for request in choice.proof.requests))
    judge = wishes.judge_model or choose_judge(writers[-1])
    say(f"Judge: {judge}")
    if same_family(judge, writers[-1]):
        say("It is of the same family as the app's model, and judges favour their own. Change it when you can.")
    draft = _draft(project, choice, judge) if wishes.draft else None

    say("")
    cases = project.free_path("evals/cases.yml")
    config = config_text(choice, cases_path=cases, judge=judge, draft=draft)
    for path, text in (choice.files | {cases: cases_text(choice, draft), DEFAULT_CONFIG: config}).items():
        _write(project.file(path), text)
    models = [*writers, judge]
    secrets = list(dict.fromkeys([*filter(None, map(key_name, models)), *wishes.env]))
    installs = _installs(project, Generate.model_validate(choice.generate))
    _write_workflows(project, secrets=secrets, installs=installs)

    unlisted = [f"the key for {model}" for model in models if not key_name(model) and not model.startswith(LOCAL)]
    _say_next_steps(choice, cases=cases, draft=draft, needed=secrets + unlisted, installs=installs)


def _choose(project: Project, wishes: Wishes) -> Choice:
    named = wishes.app or wishes.prompt
    reference = named and posixpath.normpath(named)
    function = split_function(reference or "")
    if len(project.code_paths) > _MANY_FILES:
        say(f"Reading {len(project.code_paths):,} source files. To read fewer, run init in the app's own folder.")
    graph, unparsed = project.call_graph(also=function[0] if function else None)
    if unparsed:
        say(f"Left out, as too large or not valid: {listed(unparsed, 5)}")
    model = wishes.gen_model or likely_generator(project)
    if reference and wishes.prompt:
        return choose_prompt(project, graph, reference, model=model, env=wishes.env)
    if reference or graph.model_calls:
        say(f"Found {count(len(graph.model_calls), 'model call')}.")
        chooser = AppChooser(
            project,
            graph,
            model=model.partition("/")[2] or model,
            settings=({"model": wishes.gen_model} if wishes.gen_model else {})
            | ({"env": list(wishes.env)} if wishes.env else {}),
            on_run=lambda name: say(f"Running {name} with no key"),
        )
        return chooser.named(reference) if reference else chooser.best()
    if not (templates := likely_templates(project)):
        raise StorygateError(
            "No model call and no prompt file was found, so nothing was written. init reads Python, TypeScript and "
            "JavaScript. Name the function that calls a model with `--app FILE:FUNCTION`, or a template with "
            "`--prompt FILE`. For an app in another language, write a config with `generate.command`."
        )
    say("Found no model call, so a prompt file is gated alone.")
    choice = choose_prompt(project, graph, templates[0], model=model, env=wishes.env)
    if others := [path for path in templates if path not in choice.generate.values()]:
        say(f"Other prompt files, for --prompt: {listed(others, _MOST_SITES)}")
    return choice


def _show(choice: Choice) -> None:
    proof = choice.proof
    say(f"\nThe gate runs {choice.reference}. Its first request, for a placeholder case:\n", bold=True)
    say(textwrap.indent(redact_message(clip(whole_request(proof.requests[0]), _LONGEST_REQUEST)), "    ") + "\n")
    if len(proof.requests) > 1:
        say(f"Given placeholder replies, it went on to make {count(len(proof.requests) - 1, 'more request')}.")
    if proof.stopped:
        cause = clip(proof.stopped.partition("\n")[0], 300)
        say(f"It could not finish on placeholder replies, which a real reply may cure: it {cause}")
    elif "app" in choice.generate and not proof.returns_reply:
        output = redact_message(clip(one_line(proof.output), 200)) or "nothing"
        say(f"It returned {output}, without the placeholder reply. Check that a real reply shows in what it returns.")
    if not proof.wording:
        say("None of that wording is in this repository's files, so the gate guards only the model and its settings.")
    if choice.ungated:
        say("Left ungated:", bold=True)
        for site in choice.ungated[:_MOST_SITES]:
            say(f"  {site}")
        if len(choice.ungated) > _MOST_SITES:
            say(f"  and {len(choice.ungated) - _MOST_SITES} more")


def _draft(project: Project, choice: Choice, judge: str) -> Draft | None:
    if not has_key(judge):
        say(f"The cases are placeholders, since {key_name(judge) or 'a key'} was not found for a model to draft them.")
        return None
    say(f"Asking {judge} to draft cases and axes from that request.")
    try:
        return draft_suite(project, choice, judge)
    except StorygateError as error:
        say(f"The cases are placeholders, since the draft failed: {redact_message(str(error))}")
        return None


def _installs(project: Project, generate: Generate) -> list[Step]:
    needs_none = generate.is_template or generate.setup
    return install_steps(project, generate.entry) if generate.entry and not needs_none else []


def _installs_of_kept_config(project: Project) -> list[Step]:
    with contextlib.suppress(StorygateError):  # `storygate check` says what is wrong with it
        return _installs(project, load_suite(project.snapshot, beside(project.folder, DEFAULT_CONFIG)).config.generate)
    return []


def _write_workflows(project: Project, *, secrets: list[str], installs: list[Step]) -> None:
    root = project.snapshot.repository.root
    _write(root / WORKFLOW, workflow(config=beside(project.folder, DEFAULT_CONFIG), secrets=secrets, installs=installs))
    # A workflow that was kept may not take calls, and the schedule would then fail every night.
    written = (root / WORKFLOW).read_bytes() if (root / WORKFLOW).is_file() else b""
    if b"workflow_call" in written and b"history:" in written:
        _write(root / SCHEDULE, schedule())


def _write(path: Path, text: str) -> None:
    shown = os.path.relpath(path)
    if os.path.lexists(path):
        say(f"Kept {shown}, which is already there.")
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise StorygateError(f"{shown} could not be written: {error.strerror}. Check {error.filename}.") from None
    say(f"Wrote {shown}")


def _say_next_steps(
    choice: Choice, *, cases: str, draft: Draft | None, needed: list[str], installs: list[Step]
) -> None:
    if draft:
        steps = [f"Read the model-written cases in {cases} and axes in {DEFAULT_CONFIG}, and correct them."]
    else:
        steps = [f"{cases} holds placeholders. {ADVICE}", f"Say what matters under `axes` in {DEFAULT_CONFIG}."]
    if needed:
        steps.append(
            f"Set {' and '.join(needed)} in your shell, and as repository secrets that the workflow passes on."
        )
    prompt = choice.proof.prompt_file or "the prompt"
    steps.append(f"Commit these files. Then edit {prompt} and run `storygate check` for a first verdict.")
    steps.append(f"In {WORKFLOW}, replace the placeholder `{action_for(installs)}`.")
    if "app" in choice.generate and not installs:
        steps.append("No file lists the app's packages, so add a step there that installs them.")
    steps.append("Push, and require the `storygate` status in the branch's rules.")
    say("\nNext:\n" + "\n".join(f"  {number}. {step}" for number, step in enumerate(steps, 1)))
